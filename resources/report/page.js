"use strict";

function addButton(parent, text, action) {
  const button = parent.appendChild(document.createElement("button"));
  button.textContent = text;
  button.addEventListener("click", action);
  return button;
}

for (const button of document.querySelectorAll("button.copy")) {
  button.addEventListener("click", () => {
    getSelection().selectAllChildren(button.previousElementSibling);
    // Unlike the clipboard API, this keeps the bold headings and needs no permission.
    if (document.execCommand("copy")) button.textContent = "Copied";
  });
}

// The texts of the page's figures that leave their figure or their tile, or overlap another.
[...document.querySelectorAll("figure")].flatMap((figure) => {
  const bytes = Uint8Array.from(atob(figure.querySelector("img").src.split(",")[1]), (c) => c.charCodeAt(0));
  const parsed = new DOMParser().parseFromString(new TextDecoder().decode(bytes), "image/svg+xml");
  const svg = document.body.appendChild(parsed.documentElement);
  const whole = svg.getBoundingClientRect();
  const tiles = JSON.parse(figure.dataset.tiles).map((tile) => tile.map((inches) => 96 * inches));
  const rooms = tiles.length ? tiles : [[0, 0, whole.width, whole.height]];
  const texts = [...svg.querySelectorAll("text")].map((text) => {
    const box = text.getBoundingClientRect();
    return [text.textContent, box.x - whole.x + 1, box.y - whole.y + 1, box.width - 2, box.height - 2];
  });
  svg.remove();
  return texts.filter(([, x, y, w, h], i) =>
    !rooms.some(([X, Y, W, H]) => x >= X && y >= Y && x + w <= X + W && y + h <= Y + H) ||
    texts.slice(0, i).some(([, X, Y, W, H]) => x < X + W && X < x + w && y < Y + H && Y < y + h)
  ).map(([text]) => `${figure.id}: ${text}`);
})

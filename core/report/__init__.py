"""The HTML reports. A page is imported only when it is written, since matplotlib loads slowly."""

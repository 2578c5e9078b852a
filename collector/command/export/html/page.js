// The page's theme, and what the other scripts share. Names only ever enter the page as text.
"use strict";

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
setTheme(prefersDark.matches);
prefersDark.onchange = () => setTheme(prefersDark.matches);

addEventListener("DOMContentLoaded", () => {
  const onclick = () => setTheme(document.documentElement.dataset.theme !== "dark");
  document.querySelector("nav").append(element("button", { id: "theme", onclick }, "Light / dark"));
});

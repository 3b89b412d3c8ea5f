// One view is shown at a time, and the address names it. Without scripts, and in print, all follow each other.
const views = [...document.querySelectorAll("main > section")], menus = [...document.querySelectorAll("nav details")];
const wide = matchMedia("(min-width: 60rem)");

function show(chosen) {
  const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  const view = target?.closest("main > section") ?? views[0];
  for (const other of views) other.classList.toggle("away", other !== view);
  document.body.classList.toggle("inside", view !== views[0]);
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${view.id}` ? "page" : null;
  for (const menu of menus) menu.open = wide.matches && (menu.open || !!menu.querySelector("[aria-current]"));
  if (target && target !== view) {
    target.closest("details")?.setAttribute("open", "");
    target.scrollIntoView();
  } else {
    if (chosen) view.querySelector("h2[tabindex]")?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
}
for (const menu of menus) menu.open = wide.matches && (menu === menus[0] || menu.dataset.links <= 7);
addEventListener("hashchange", () => show(true));
addEventListener("load", () => show(false));
show(false);

document.querySelector(".skip").onclick = event => {
  event.preventDefault();
  const view = views.find(view => !view.classList.contains("away"));
  view.tabIndex = -1;
  view.focus();
};

let closed = [];
addEventListener("beforeprint", () => {
  closed = [...document.querySelectorAll(".fold:not([open])")];
  for (const fold of closed) fold.open = true;
});
addEventListener("afterprint", () => {
  for (const fold of closed) fold.open = false;
});

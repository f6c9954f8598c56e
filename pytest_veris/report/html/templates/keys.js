
// However many links a grid has, Tab stops at one. The arrow keys move among them.
function oneTabStop(grid, current = grid.querySelector("a")) {
  for (const link of grid.querySelectorAll("a")) link.tabIndex = link === current ? 0 : -1;
}

// The nearest link in the next row of the screen.
function across(links, place, step) {
  const from = links[place].getBoundingClientRect();
  let nearest, top;
  for (let next = place + step; links[next]; next += step) {
    const box = links[next].getBoundingClientRect(), distance = Math.abs(box.left - from.left);
    if (step * (box.top - from.top) < from.height * 0.8) continue;
    const row = links[next].closest("tr");
    top ??= { top: box.top, row };
    if (row ? row !== top.row : Math.abs(box.top - top.top) > 2) break;
    if (!nearest || distance < nearest.distance) nearest = { link: links[next], distance };
  }
  return nearest?.link;
}

function moveByKey(event) {
  const grid = event.target.closest("[data-keys]");
  if (!grid || !event.target.matches("a") || event.altKey || event.ctrlKey || event.metaKey) return;
  const links = [...grid.querySelectorAll("a")], place = links.indexOf(event.target);
  const move = {
    ArrowLeft: () => links[place - 1], ArrowRight: () => links[place + 1],
    ArrowUp: () => across(links, place, -1), ArrowDown: () => across(links, place, 1),
    Home: () => links[0], End: () => links.at(-1),
  }[event.key];
  if (!move) return;
  event.preventDefault();
  const link = move() ?? event.target;
  oneTabStop(grid, link);
  link.focus();
}

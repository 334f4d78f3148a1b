'use strict';
// Filters and keys for the page. Only a few hundred rows are laid out at a time.
document.documentElement.classList.add('scripted');
document.addEventListener('DOMContentLoaded', () => {
  const PAGE = 250, FAILING = 'not as expected';
  const [grid, details, find, kind, target, count, more] =
    ['grid', 'details', 'find', 'kind', 'target', 'count', 'more'].map(id => document.getElementById(id));

  const rows = [...grid.tBodies[0].rows].map(element => {
    const row = {element, name: element.cells[0].textContent.toLowerCase()};
    row.cells = [...element.querySelectorAll('a')].map(link => {
      const kinds = link.textContent.slice(2).split(', ');
      if (link.classList.contains('failed')) kinds.unshift(FAILING);
      link.tabIndex = -1;
      return {row, link, kinds, column: link.parentNode.cellIndex, culprit: link.title.toLowerCase()};
    });
    return row;
  });
  const cells = rows.flatMap(row => row.cells);
  const byHash = new Map(cells.map(cell => [cell.link.getAttribute('href'), cell]));
  const sectionOf = cell => document.getElementById(cell.link.hash.slice(1));
  let matching = rows, limit = PAGE, current = null;

  const totals = new Map();
  for (const name of cells.flatMap(cell => cell.kinds)) totals.set(name, (totals.get(name) ?? 0) + 1);
  for (const [name, total] of totals) kind.add(new Option(`${name} (${total})`, name));
  grid.querySelectorAll('thead span').forEach((name, i) => target.add(new Option(name.textContent, i + 1)));

  function matches(cell) {
    const text = find.value.trim().toLowerCase();
    return (!kind.value || cell.kinds.includes(kind.value)) &&
      (!target.value || cell.column === Number(target.value)) &&
      (cell.row.name.includes(text) || cell.culprit.includes(text));
  }

  function showRows() {
    const shown = new Set(matching.slice(0, limit));
    for (const row of rows) row.element.classList.toggle('shown', shown.has(row));
    more.hidden = matching.length <= limit;
    count.textContent = `${matching.length} of ${rows.length} cases`;
  }

  function select(cell) {
    if (current) {
      current.link.tabIndex = -1;
      current.link.removeAttribute('aria-current');
      sectionOf(current).classList.remove('open');
    }
    current = cell;
    if (!cell) return;
    const position = matching.indexOf(cell.row);
    if (position >= limit) {
      limit = position + PAGE;
      showRows();
    }
    cell.link.tabIndex = 0;
    cell.link.setAttribute('aria-current', 'true');
    const section = sectionOf(cell), unparsed = section.querySelector('noscript');
    if (unparsed) section.innerHTML = unparsed.textContent;
    section.classList.add('open');
    details.scrollTop = 0;
  }

  function visit(cell) {
    if (!cell) return;
    select(cell);
    cell.link.focus();
    history.replaceState(null, '', cell.link.hash);
  }

  function filter() {
    matching = rows.filter(row => row.cells.some(matches));
    limit = PAGE;
    showRows();
    const found = matching[0]?.cells.filter(matches) ?? [];
    select(found.find(cell => cell.kinds[0] === FAILING) ?? found[0]);
  }

  const nearestIn = row => row?.cells.find(cell => cell.column >= current.column) ?? row?.cells.at(-1);
  const rowAway = steps =>
    nearestIn(matching[Math.max(0, Math.min(matching.length - 1, matching.indexOf(current.row) + steps))]);
  const beside = steps => current.row.cells[current.row.cells.indexOf(current) + steps];

  function nextFailure(step) {
    const failures = matching.flatMap(row => row.cells)
      .filter(cell => cell === current || (cell.kinds[0] === FAILING && matches(cell)));
    return failures.at((failures.indexOf(current) + step) % failures.length);
  }

  const gridKeys = {
    ArrowLeft: () => visit(beside(-1)),
    ArrowRight: () => visit(beside(1)),
    ArrowUp: () => visit(rowAway(-1)),
    ArrowDown: () => visit(rowAway(1)),
    PageUp: () => visit(rowAway(-20)),
    PageDown: () => visit(rowAway(20)),
    Home: () => visit(current.row.cells[0]),
    End: () => visit(current.row.cells.at(-1)),
    Enter: () => details.focus(),
  };
  const pageKeys = {
    n: () => visit(nextFailure(1)),
    p: () => visit(nextFailure(-1)),
    '/': () => find.focus(),
    Escape: () => visit(current),
  };
  const findKeys = {Enter: pageKeys.Escape, ArrowDown: pageKeys.Escape};

  document.addEventListener('keydown', event => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.tagName === 'SELECT') return;
    const action = event.target === find
      ? findKeys[event.key]
      : (grid.contains(event.target) && gridKeys[event.key]) || pageKeys[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  });
  grid.addEventListener('click', event => {
    const cell = byHash.get(event.target.getAttribute('href'));
    if (!cell) return;
    event.preventDefault();
    visit(cell);
  });
  more.addEventListener('click', () => visit(matching[limit].cells[0]));
  for (const control of [find, kind, target]) control.addEventListener('input', filter);
  addEventListener('hashchange', () => visit(byHash.get(location.hash)));

  filter();
  visit(byHash.get(location.hash));
  // Going to a fragment takes the focus away, up to the end of loading.
  addEventListener('load', () => setTimeout(() => {
    if (document.activeElement === document.body) current?.link.focus();
  }));
});

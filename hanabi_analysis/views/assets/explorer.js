// Every number comes from Python. This chooses among them, and draws them.
const MARKERS = "●■▲◆▼★✚◀";

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function fill(table, headers, rows) {
  const row = (tag, cells) => element("tr", ...cells.map((cell) => element(tag, cell)));
  table.replaceChildren(row("th", headers), ...rows.map((cells) => row("td", cells)));
}

function estimate([value, lower, upper]) {
  const text = lower === undefined ? value : `${value} [${lower},\u00a0${upper}]`;
  return text?.replaceAll("-", "−");
}

// Evenly spaced ticks: an answer's whole scale, or round numbers around what is drawn.
function axis(y, series) {
  if (y.kind === "answer") return { first: 1, step: 1, labels: y.levels };
  const drawn = series.flatMap(({ cells }) => cells.flatMap((cell) => cell.slice(1)));
  const [low, high] = drawn.length ? [Math.min(...drawn), Math.max(...drawn)] : [0, 1];
  const rough = (high - low || 1) / 5;
  const power = Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((factor) => factor * 10 ** power).find((size) => size >= rough);
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  const label = (_, i) => estimate([String(Number(((first + i) * step).toPrecision(12)))]);
  return { first: first * step, step, labels: Array.from({ length: last - first + 1 }, label) };
}

function drawChart(find, x, y, series) {
  const { first, step, labels } = axis(y, series);
  const up = (value) => `${100 - (100 * ((value - first) / step + 0.5)) / labels.length}%`;
  const grid = labels.map((_, i) => {
    const height = up(first + i * step);
    return shape("line", { x1: 0, x2: "100%", y1: height, y2: height, stroke: "#e4e4e4" });
  });
  const [lines, points] = [[], []];
  series.forEach(({ cells, color }, group) => {
    const shift = (0.5 * (group - (series.length - 1) / 2)) / series.length;
    const across = (level) => `${(100 * (level + 0.5 + shift)) / cells.length}%`;
    cells.forEach(([, mean, lower, upper], level) => {
      if (mean === undefined) return;
      const [at, before] = [across(level), cells[level - 1]?.[1]];
      if (before !== undefined && x.kind !== "name") {
        const ends = { x1: across(level - 1), y1: up(before), x2: at, y2: up(mean) };
        lines.push(shape("line", { ...ends, stroke: color, opacity: 0.45 }));
      }
      if (lower !== undefined) {
        const ends = { x1: at, y1: up(lower), x2: at, y2: up(upper) };
        lines.push(shape("line", { ...ends, stroke: color, "stroke-width": 2 }));
      }
      points.push(shape("text", { x: at, y: up(mean), fill: color }, MARKERS[group]));
    });
  });
  const level = (label, i) => {
    const counts = series.map(({ cells }) => cells[i][0]).join(", ");
    return element("div", label, element("small", `n\u00a0=\u00a0${counts}`));
  };
  const entry = ({ name, color }, group) => {
    const marker = element("i", `${MARKERS[group]}\u00a0`);
    marker.style.color = color;
    return element("span", marker, `${name} `);
  };
  find("svg").replaceChildren(...grid, ...lines, ...points);
  find(".ticks").replaceChildren(...labels.map((label) => element("div", label)));
  find(".levels").replaceChildren(...x.levels.map(level));
  find(".legend").replaceChildren(...(series.length > 1 ? series.map(entry) : []));
  find(".y-title").textContent = y.title;
  find(".x-title").textContent = x.title;
}

function fillTables(find, x, y, series) {
  const unit = { answer: "for each step up", share: "from no to yes", number: "for 1 more" }[x.kind];
  const slopes = series.map(({ name, size, slope, cells }) => {
    const n = cells.reduce((sum, [count]) => sum + count, 0);
    return [name, ...(unit ? [estimate(slope) ?? "no estimate"] : []), n, size - n];
  });
  fill(find(".slopes"), ["", ...(unit ? [`Change ${unit} [95% CI]`] : []), "n", "Left out"], slopes);
  const means = series.flatMap(({ name, cells }) =>
    cells.map(([n, ...numbers], i) => {
      const mean = estimate(numbers.map((number) => number.toFixed(y.digits)));
      return [name, x.levels[i], mean ?? "too few", n];
    }),
  );
  fill(find(".means"), ["", x.title, "Mean [95% CI]", "n"], means);
}

function code(name, x, y, split) {
  const options = `by_ai=${split ? "True" : "False"}${x.bands ? `, bands=${x.bands}` : ""}`;
  const file = `${y.column}_by_${x.column}`.replace(/[^\p{L}\p{N}]+/gu, "_");
  const columns = [x.column, y.column].map((column) => JSON.stringify(column)).join(", ");
  return `ha.figures.save(ha.figures.score_by(${name}, ${columns}, ${options}), "${file}")`;
}

function start(view, data) {
  const find = (selector) => view.querySelector(selector);
  const chosen = (menu) => data.variables.find(({ column }) => column === find(menu).value);

  function show() {
    const [x, y] = [chosen("[name=x]"), chosen("[name=y]")];
    find(".problem").textContent = x === y ? "Choose two different things." : "";
    find(".result").hidden = x === y;
    if (x === y) return;
    find("[name=split]").disabled = x.column === data.split;
    const split = find("[name=split]").value && x.column !== data.split;
    const all = data.groups.map((group, i) => ({ ...group, ...data.pairs[x.column][y.column][i] }));
    const series = split ? all.slice(1) : all.slice(0, 1);
    drawChart(find, x, y, series);
    fillTables(find, x, y, series);
    find("code").textContent = code(data.name, x, y, split);
  }

  const outcomes = data.variables.filter(({ kind }) => kind !== "name");
  const first = outcomes.find(({ column }) => column === "score") ?? outcomes.at(-1);
  find("[name=y]").value = first.column;
  find("[name=x]").value = data.variables.find((variable) => variable !== first).column;

  // A browser restores only the menus that were in the page's markup, so Back needs our own note.
  const menus = [...view.querySelectorAll("select")];
  const key = JSON.stringify([data.name, data.groups, data.variables.map(({ column }) => column)]);
  history.state?.[key]?.forEach((value, i) => (menus[i].value = value));
  view.addEventListener("input", () => {
    show();
    history.replaceState({ ...history.state, [key]: menus.map(({ value }) => value) }, "");
  });
  show();
}

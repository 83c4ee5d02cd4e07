// Mark the tables of sentences, and label their cells, for report.css to stack on a phone.
document.addEventListener("DOMContentLoaded", () => {
  for (const table of document.querySelectorAll(".bd-article table")) {
    const headers = [...table.querySelectorAll("thead th")].map((cell) => cell.textContent.trim());
    const cells = [...table.querySelectorAll("tbody td")];
    const isSentence = (cell) => cell.cellIndex > 0 && cell.textContent.trim().length > 50;
    if (!headers.length || !cells.some(isSentence)) continue;
    table.classList.add("wordy");
    for (const cell of cells) {
      if (headers[cell.cellIndex] && cell.textContent.trim()) {
        cell.dataset.label = headers[cell.cellIndex];
      }
    }
  }
});

// Set a verdict apart from its details. Its sign tells report.css which it is.
document.addEventListener("DOMContentLoaded", () => {
  for (const cell of document.querySelectorAll(".exhibit td")) {
    const [, verdict, sign, details] = cell.textContent.match(/^(([✓≈±✗]) [a-z ]+) \((.*)\)$/i) ?? [];
    if (!verdict) continue;
    const label = Object.assign(document.createElement("strong"), { textContent: verdict });
    label.dataset.verdict = sign;
    cell.replaceChildren(label, ` ${details}`);
  }
});

// Search gives the notebooks' pages first, then the other results, and then the manual. Within each,
// a page leads if its title or its finding has the words, and most if it has them in a row.
document.addEventListener("DOMContentLoaded", () => {
  if (!window.Scorer) return;
  const stems = (text) => (text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).map((word) => word.replace(/s$/, ""));
  const query = stems(new URLSearchParams(location.search).get("q") ?? "");
  const rank = (page) => (/^\d/.test(page) ? 2 : ["index", "files"].includes(page) ? 1 : 0);
  Scorer.score = ([page, title, , , score]) => {
    const words = stems(`${title} ${FINDINGS[page] ?? ""}`);
    const share = query.filter((word) => words.includes(word)).length / (query.length || 1);
    const inARow = ` ${words.join(" ")} `.includes(` ${query.join(" ")} `);
    return score + 100 * share + 100 * inARow + 1000 * rank(page);
  };
});

// On a phone the menus cover the page, and the theme leaves them open after a jump within it.
document.addEventListener("click", ({ target }) => target.closest("dialog a")?.closest("dialog").close());

{% include "viewer.js" %}

// Python holds the game. This draws what it is sent, and sends back the person's choice.
const ONWARD = { start: "Start", resume: "Resume", table: "Continue", survey: "I have answered them" };

function status({ page, problem, failed, ending, choices }) {
  if (problem && page === "table") return `The game is not saved (${problem}). Please tell the researcher.`;
  if (problem) return `The game cannot start (${problem}). Please tell the researcher.`;
  if (failed) return "Your partner had an error, which is saved with the game. Please tell the researcher.";
  if (ending) return `${ending} The game is saved.`;
  if (page === "end") return "That was the last game. Thank you for playing! Please tell the researcher.";
  if (!choices.length) return page === "table" ? "Waiting for your partner…" : "One moment…";
  if (page === "resume") return "Your game goes on where you left it.";
  return page === "table" ? "Your turn." : "";
}

function lines(tag, { log, slots }) {
  return log.map((words, i) => {
    const textContent = slots[i] === null ? words : `${words} It was card ${slots[i] + 1}.`;
    return Object.assign(document.createElement(tag), { textContent });
  });
}

function render({ model, el }) {
  const view = attach(el.appendChild(document.createElement("div")), {{ html | tojson }});
  const find = (selector) => view.querySelector(selector);
  const findAll = (selector) => [...view.querySelectorAll(selector)];
  const dialog = find("dialog");
  const moves = findAll(".row button");
  let armed = ""; // the first key of a move
  let readsRules = false; // in the middle of a game

  function arm(key) {
    armed = key;
    for (const button of moves) button.classList.toggle("armed", button.value[0] === key);
  }

  function show(shown) {
    const { page, choices } = shown;
    for (const part of findAll("[data-on]")) part.hidden = part.dataset.on !== page;
    for (const part of findAll("[data-rule]")) part.hidden = part.dataset.rule !== shown.strikeout;
    find(".rules").hidden = !(readsRules || page === "start" || page === "resume");
    find(".caption").hidden = readsRules;
    find(".pictures").hidden ||= readsRules;
    find(".help").textContent = readsRules ? "Back to the table" : "Rules";
    find(".title").textContent = shown.title;
    find(".instructions").textContent = shown.instructions;
    find("a").href = shown.link;
    find(".status").textContent = status(shown);
    find(".status").classList.toggle("waiting", status(shown).endsWith("…"));
    const onward = find(".onward");
    onward.value = choices.find((choice) => choice === "go" || choice === "next") ?? "";
    onward.hidden = !onward.value;
    onward.textContent = shown.problem ? "Try again" : ONWARD[page];
    onward.classList.toggle("main", page !== "survey");
    for (const button of moves) button.disabled = readsRules || !choices.includes(button.value);
    if (page === "table") showTable(shown);
    arm("");
  }

  function showTable(shown) {
    findAll(".panel").forEach((panel, i) => (panel.innerHTML = shown.pictures[i]));
    find(".latest").replaceChildren(...lines("p", shown).slice(-2));
    find("ol").replaceChildren(...lines("li", shown));
    find("ol").scrollTop = find("ol").scrollHeight;
  }

  function choose(choice) {
    const shown = model.get("_shown");
    dialog.focus({ preventScroll: true }); // a disabled button would lose the keys
    show({ ...shown, choices: [] });
    model.send({ step: shown.step, choice });
  }

  const update = () => show(model.get("_shown"));
  model.on("change:_shown", update);
  update();

  find(".open").addEventListener("click", () => {
    // An output in a frame of its own, as in Colab, has no window to fill.
    if (window === window.top) dialog.showModal();
    else dialog.show();
    dialog.focus();
    update();
  });
  find(".close").addEventListener("click", () => dialog.close());
  find(".help").addEventListener("click", () => {
    readsRules = !readsRules;
    update();
  });
  dialog.addEventListener("contextmenu", (event) => event.stopPropagation());
  dialog.addEventListener("click", ({ target, detail }) => {
    // The partner can answer between the two clicks of a double click.
    if (target.matches("button[value]") && detail < 2) choose(target.value);
  });
  dialog.addEventListener("keydown", (event) => {
    if (event.key === "Escape") event.preventDefault(); // it would close the dialog
    if (event.repeat || event.altKey || event.ctrlKey || event.metaKey || event.key === "Shift") return;
    const key = event.key.toLowerCase();
    if (moves.some(({ value, disabled }) => value === armed + key && !disabled)) choose(armed + key);
    else arm(["p", "d", "h"].includes(key) ? key : "");
  });
}

export default { render };

{% include "viewer.js" %}

// Python holds the game. This draws what it is sent, and sends back the person's choice.
function status({ unsaved, failed, ending, choices }) {
  if (unsaved) return `The game is not saved (${unsaved}). Please tell the researcher.`;
  if (failed) return "Your partner had an error, so the game ends here. Every move is saved, and the game's file gives the cause.";
  if (ending) return `${ending} The game is saved.`;
  if (choices.includes("go")) return "Your partner moves first.";
  return choices.length ? "Your turn." : "Waiting for your partner…";
}

function lines(tag, { log, slots }) {
  return log.map((words, i) => {
    const textContent = slots[i] === null ? words : `${words} It was card ${slots[i] + 1}.`;
    return Object.assign(document.createElement(tag), { textContent });
  });
}

function render({ model, el }) {
  const view = attach(el.appendChild(document.createElement("div")), {{ html | tojson }});
  view.style.color = "var(--jp-content-font-color1, inherit)";
  const find = (selector) => view.querySelector(selector);
  const buttons = [...view.querySelectorAll("button")];
  let armed = ""; // the first key of a move

  function arm(key) {
    armed = key;
    for (const button of buttons) button.classList.toggle("armed", button.value[0] === key);
  }

  function show(shown) {
    view.querySelectorAll(".panel").forEach((panel, i) => (panel.innerHTML = shown.pictures[i]));
    find(".latest").replaceChildren(...lines("p", shown).slice(-2));
    find("ol").replaceChildren(...lines("li", shown));
    find(".status").textContent = status(shown);
    for (const button of buttons) button.disabled = !shown.choices.includes(button.value);
    const go = find("[value=go]");
    Object.assign(go, { hidden: go.disabled, textContent: shown.unsaved ? "Try again" : "Start" });
    arm("");
  }

  function choose(choice) {
    const shown = model.get("_shown");
    view.focus({ preventScroll: true }); // a disabled button would hand the keys to the notebook
    show({ ...shown, choices: [] });
    model.send({ step: shown.step, choice });
  }

  view.addEventListener("click", ({ target, detail }) => {
    // The partner can answer between the two clicks of a double click.
    if (target.matches("button") && detail < 2) choose(target.value);
  });
  view.addEventListener("keydown", (event) => {
    if (event.repeat || event.altKey || event.ctrlKey || event.metaKey || event.key === "Shift") return;
    const key = event.key.toLowerCase();
    if (buttons.some(({ value, disabled }) => value === armed + key && !disabled)) choose(armed + key);
    else arm(["p", "d", "h"].includes(key) ? key : "");
  });
  const update = () => show(model.get("_shown"));
  model.on("change:_shown", update);
  update();
}

export default { render };

function start(view, { frames, pieces }) {
  const slider = view.querySelector("input");
  const eyes = view.querySelector("select");
  const markup = (number) => {
    const piece = pieces[number];
    return Array.isArray(piece) ? piece.map(markup).join("") : piece;
  };

  function show() {
    const frame = document.createElement("div");
    frame.innerHTML = markup(frames[slider.value]);
    for (const part of frame.querySelectorAll("[data-hidden-from]")) {
      if (part.dataset.hiddenFrom.split(" ").map(Number).includes(eyes?.selectedIndex)) part.remove();
    }
    view.querySelector(".caption").replaceChildren(...frame.querySelectorAll("p"));
    view.querySelector(".pictures").replaceChildren(...frame.querySelectorAll("svg"));
  }

  function step(by) {
    slider.value = Number(slider.value) + by;
    show();
  }

  function onKey(event) {
    const by = { ArrowLeft: -1, ArrowRight: 1, Home: -frames.length, End: frames.length }[event.key];
    if (!by || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    step(by);
  }

  for (const button of view.querySelectorAll("button")) {
    button.addEventListener("click", () => step(Number(button.value)));
  }
  // After a choice by mouse, no key may change it by accident, and so uncover a hidden hand.
  let byPointer = false;
  eyes?.addEventListener("pointerdown", () => (byPointer = true));
  eyes?.addEventListener("keydown", () => (byPointer = false));
  eyes?.addEventListener("change", () => byPointer && view.focus({ preventScroll: true }));
  view.addEventListener("input", show);
  view.addEventListener("keydown", onKey);
  // On a page of its own, the view need not have the focus.
  if (document.body.matches(".ha-page")) document.addEventListener("keydown", onKey);
  show();
}

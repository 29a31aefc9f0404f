// The labelling panel. It draws the kernel's `view`, and sends every action back as a message.
// A user's text only ever goes into text nodes.

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function render({ model, el }) {
  const root = element("div", "fgtyping-labeller tex2jax_ignore mathjax_ignore");
  const status = element("div", "status");
  const text = element("div", "text");
  const box = Object.assign(element("input", ""), { placeholder: "Type a type's name (T)" });
  const types = element("div", "types");
  const buttons = element("div", "buttons");
  const curve = element("div", "curve");
  const help = "Drag over words to add a mention, and click one to select it. Keys: ← → move, " +
    "Shift+← → select words, 1 to 9 or T set the type, Delete removes.";
  root.append(status, text, element("div", "picker", box, types), buttons, element("div", "help", help), curve);
  root.tabIndex = 0;
  root.dataset.lmSuppressShortcuts = "true"; // or JupyterLab would take the keys
  box.setAttribute("aria-label", "Type");
  el.append(root);

  let view = model.get("view");
  let [anchor, head] = [0, 0]; // the selected words
  let dragging = false;
  const selected = () => [Math.min(anchor, head), Math.max(anchor, head) + 1];
  const mentionAt = (word) => view.mentions.find((m) => m.first <= word && word < m.end);
  const send = (action, more = {}) => model.send({ action, turn: view.turn, ...more });

  function select(word) {
    const clamped = Math.max(0, Math.min(word, view.words.length - 1));
    const mention = mentionAt(clamped);
    [anchor, head] = mention ? [mention.first, mention.end - 1] : [clamped, clamped];
  }

  function matches() {
    const wanted = box.value.trim().toLowerCase();
    const found = model.get("types").filter((name) => name.toLowerCase().includes(wanted));
    const last = (name) => name.toLowerCase().split("/").pop();
    const rank = (name) => (last(name) === wanted ? 0 : last(name).startsWith(wanted) ? 1 : 2);
    return found.sort((a, b) => rank(a) - rank(b));
  }

  function setType(type) {
    const [first, end] = selected();
    if (type) send("mark", { first, end, type });
    box.value = "";
    drawTypes();
    root.focus();
  }

  function drawTypes() {
    const found = matches();
    const shown = found.slice(0, 24).map((name, n) => {
      const button = element("button", "", ...(n < 9 ? [element("kbd", "", `${n + 1}`)] : []), name);
      button.onclick = () => setType(name);
      return button;
    });
    const more = found.length > shown.length ? [`and ${found.length - shown.length} more`] : [];
    types.replaceChildren(...shown, ...more);
  }

  function shade() {
    const [first, end] = selected();
    text.querySelectorAll(".word").forEach((word, n) => word.classList.toggle("chosen", first <= n && n < end));
  }

  function draw() {
    const turn = view.turn;
    view = model.get("view");
    if (view.turn !== turn || !text.childNodes.length) select(view.mentions[0]?.first ?? 0);
    status.textContent = view.status;
    curve.innerHTML = view.curve; // the kernel's own drawing, which holds only numbers
    text.replaceChildren();
    let parent = text;
    view.words.forEach(([before, word], n) => {
      const mention = mentionAt(n);
      parent.append(before);
      if (mention?.first === n) text.append((parent = element("mark", "")));
      const span = element("span", "word", word);
      span.onmousedown = () => ((dragging = true), select(n), shade());
      span.onmouseenter = () => dragging && ((head = n), shade());
      parent.append(span);
      if (mention?.end === n + 1) {
        parent.append(element("small", "", mention.label));
        parent = text;
      }
    });
    shade();
  }

  const remove = () => send("remove", { first: selected()[0], end: selected()[1] });
  const actions = {
    "Accept (Enter)": () => send("accept"),
    "Remove (Delete)": remove,
    "Skip (S)": () => send("skip"),
    "Back (B)": () => send("back"),
    Retrain: () => send("retrain"),
  };
  for (const [name, act] of Object.entries(actions)) {
    const button = element("button", "", name);
    button.onclick = () => (act(), root.focus());
    buttons.append(button);
  }

  box.oninput = drawTypes;
  root.onmouseup = root.onmouseleave = () => (dragging = false);
  root.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const key = event.key.toLowerCase();
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target === box) {
      if (key === "enter") setType(matches()[0]);
      else if (key === "escape") setType(null);
      else return;
    } else if (event.target !== root) return;
    else if (step && event.shiftKey) head = Math.max(0, Math.min(head + step, view.words.length - 1));
    else if (step) select(step < 0 ? selected()[0] - 1 : selected()[1]);
    else if (/^[1-9]$/.test(key)) setType(matches()[key - 1]);
    else if (key === "t") box.focus();
    else if (key === "delete" || key === "backspace") remove();
    else if ({ enter: 1, s: 1, b: 1 }[key]) send({ enter: "accept", s: "skip", b: "back" }[key]);
    else return;
    event.preventDefault();
    event.stopPropagation();
    shade();
  };

  model.on("change:view", draw);
  drawTypes();
  draw();
}

export default { render };

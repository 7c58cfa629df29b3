// Choose a direction, translate while the user types, and show each sentence with its status.

import { getApiKey, sendRequest, setApiKey } from "./api.js";
import { createElement, detectTextDirection, getElement, showError } from "./dom.js";
import { listWarningMessages, openEditor } from "./editor.js";
import { initializeFileInput } from "./files.js";

const DIRECTION_ITEM = "lowmt-direction";

const sourceSelect = getElement("source-language");
const targetSelect = getElement("target-language");
const sourceText = getElement("source-text");
const output = getElement("translation");

let languages, settings, debounceTimer, pendingRequest;

function getDirection() {
  return { source: sourceSelect.value, target: targetSelect.value };
}

function listTargets(source) {
  return languages.find(({ code }) => code === source).targets;
}

function getOutputText() {
  return [...output.children].map((paragraph) => paragraph.textContent).join("\n");
}

function fillSelect(select, options, preferredCode) {
  select.replaceChildren(...options.map(({ code, name }) => new Option(name, code, false, code === preferredCode)));
}

function setDirection({ source, target }) {
  fillSelect(sourceSelect, languages.filter(({ targets }) => targets.length), source);
  fillSelect(targetSelect, languages.filter(({ code }) => listTargets(sourceSelect.value).includes(code)), target);
  getElement("swap").disabled = !listTargets(targetSelect.value).includes(sourceSelect.value);
  sourceText.lang = sourceSelect.value;
  localStorage.setItem(DIRECTION_ITEM, JSON.stringify(getDirection()));
  return translateText();
}

function cancelTranslation() {
  clearTimeout(debounceTimer);
  pendingRequest?.abort();
  output.ariaBusy = "true";
  const count = [...sourceText.value].length;
  getElement("character-count").textContent = count
    ? `${count.toLocaleString("en")} / ${settings.charLimit.toLocaleString("en")}`
    : "";
}

async function translateText() {
  cancelTranslation();
  const { signal } = (pendingRequest = new AbortController());
  const direction = getDirection();
  const q = sourceText.value.toWellFormed();
  let paragraphs = [];
  try {
    if (q.trim()) ({ paragraphs } = await sendRequest("translate_sentences", { ...direction, q }, signal));
    showError("error", null);
  } catch (error) {
    if (signal.aborted) return;
    showError("error", error);
  }
  renderTranslation(paragraphs, direction);
}

function renderTranslation(paragraphs, direction) {
  const elements = document.createDocumentFragment();
  for (const sentences of paragraphs) {
    const paragraph = elements.appendChild(createElement("p", { lang: direction.target }));
    for (const sentence of sentences) {
      paragraph.append(sentence.prefix, sentence.source && renderSentence(sentence, direction));
    }
    paragraph.dir = detectTextDirection(paragraph.textContent);
  }
  output.replaceChildren(elements);
  output.ariaBusy = "false";
  const sentences = paragraphs.flat().filter(({ source }) => source);
  const doubtfulCount = sentences.filter(({ doubtful }) => doubtful).length;
  const summary = `${sentences.length} ${sentences.length === 1 ? "sentence" : "sentences"}`;
  getElement("status").textContent = sentences.length
    ? summary + (doubtfulCount ? `, ${doubtfulCount} doubtful` : "")
    : "";
  getElement("legend").hidden = !sentences.length;
  getElement("copy").hidden = !sentences.length || !navigator.clipboard;
}

// A <span>, because a <button> cannot wrap across lines with the text around it.
function renderSentence(sentence, direction) {
  const element = createElement("span", { className: "sentence", role: "button", tabIndex: 0 });
  element.textContent = sentence.translation || "…";
  if (sentence.origin === "memory") {
    element.classList.add("approved");
    element.title = "Approved translation.";
  } else if (sentence.doubtful) {
    element.classList.add("doubtful");
    element.title = ["Doubtful.", ...listWarningMessages(sentence)].join(" ");
  }
  element.onclick = () => {
    const index = [...output.querySelectorAll(".sentence")].indexOf(element);
    openEditor(sentence, direction, async () => {
      await translateText();
      getElement("status").textContent = "Correction saved.";
      output.querySelectorAll(".sentence")[index]?.focus();
    });
  };
  element.onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    element.click();
  };
  return element;
}

async function loadWorkspace() {
  try {
    [languages, settings] = await Promise.all([sendRequest("languages"), sendRequest("frontend/settings")]);
  } catch (error) {
    getElement("key-form").hidden = error.status !== 403;
    return showError("error", error.status === 403 && !getApiKey() ? null : error);
  }
  const needsKey = settings.keyRequired && !getApiKey();
  getElement("key-form").hidden = !needsKey;
  getElement("workspace").hidden = needsKey;
  if (needsKey) return;
  initializeFileInput(settings.supportedFilesFormat, getDirection);
  sourceText.focus();
  const defaultDirection = { source: settings.language.source.code, target: settings.language.target.code };
  await setDirection(JSON.parse(localStorage.getItem(DIRECTION_ITEM)) ?? defaultDirection);
}

sourceText.oninput = () => {
  cancelTranslation();
  debounceTimer = setTimeout(translateText, settings.frontendTimeout);
};
sourceSelect.onchange = targetSelect.onchange = () => setDirection(getDirection());
getElement("swap").onclick = () => {
  if (output.ariaBusy !== "true" && getOutputText()) sourceText.value = getOutputText();
  setDirection({ source: targetSelect.value, target: sourceSelect.value });
};
getElement("copy").onclick = async () => {
  await navigator.clipboard.writeText(getOutputText());
  getElement("status").textContent = "Copied.";
};
getElement("key-form").onsubmit = (event) => {
  event.preventDefault();
  setApiKey(getElement("key").value.trim());
  loadWorkspace();
};
loadWorkspace();

// Translate a chosen or dropped file, and offer its download.

import { sendRequest } from "./api.js";
import { createElement, getElement } from "./dom.js";

let pendingRequest;

export function initializeFileInput(suffixes, getDirection) {
  const input = getElement("file");
  const dropZone = getElement("drop-zone");
  input.accept = suffixes.join(",");
  getElement("file-formats").textContent = suffixes.join(" ");
  getElement("choose-file").onclick = () => input.click();
  input.onchange = () => {
    if (input.files.length) translateFile(input.files[0], getDirection());
    input.value = "";
  };
  // The whole page accepts a file, so that a drop beside the zone does not navigate away from it.
  document.ondragover = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    dropZone.classList.add("active");
  };
  document.ondragleave = () => dropZone.classList.remove("active");
  document.ondrop = (event) => {
    dropZone.classList.remove("active");
    const { files } = event.dataTransfer;
    if (!files.length) return;
    event.preventDefault();
    if (files.length > 1) showStatus("Drop one file at a time.", "error");
    else translateFile(files[0], getDirection());
  };
}

async function translateFile(file, direction, column = "") {
  pendingRequest?.abort();
  const { signal } = (pendingRequest = new AbortController());
  const form = new FormData();
  for (const [name, value] of Object.entries({ ...direction, column, file })) form.append(name, value);
  const columnForm = getElement("column-form");
  columnForm.hidden = true;
  columnForm.onsubmit = (event) => {
    event.preventDefault();
    translateFile(file, direction, getElement("column").value);
  };
  showStatus(`Translating ${file.name}…`);
  try {
    const result = await sendRequest("translate_file", form, signal);
    // A relative link also works behind a proxy that adds TLS or a path prefix.
    const href = `download_file/${result.translatedFileUrl.split("/").at(-1)}`;
    const link = createElement("a", { href, className: "download", download: result.fileName });
    link.append("Download ", createElement("bdi", { textContent: result.fileName }));
    showStatus(link);
  } catch (error) {
    if (signal.aborted) return;
    showStatus(error.message, "error");
    columnForm.hidden = !column && !error.message.includes("`column`");
    if (!columnForm.hidden) getElement("column").focus();
  }
}

function showStatus(content, className = "") {
  const status = getElement("file-status");
  status.className = className;
  status.replaceChildren(content);
  status.scrollIntoView({ block: "nearest" });
}

// @ts-check
// Lets each plot be saved as a file of its own.

for (const figure of document.querySelectorAll("figure")) {
  const svg = new XMLSerializer().serializeToString(figure.children[0]);
  const link = document.createElement("a");
  link.href = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  link.download = `${figure.dataset.name}.svg`;
  link.textContent = "Save SVG";
  figure.append(link);
}

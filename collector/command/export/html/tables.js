// Sorts, filters and folds the tables. Only the rows on show are in the page, so that a table of
// any length stays quick; the others start in a template.

const MORE_ROWS = 250;
const FILTER_FROM_ROWS = 12;
const collator = new Intl.Collator("en", { numeric: true });

class Table {
  constructor(section) {
    this.section = section;
    this.body = section.querySelector("tbody");
    const rest = section.querySelector("template");
    this.rows = [...this.body.rows, ...(rest ? rest.content.children : [])];
    this.firstRows = this.limit = this.body.rows.length;
    this.folded = new Set();
    this.words = [];
    this.isTree = this.rows.some(depth);
    this.body.onclick = (event) => this.showWholeName(event.target);

    if (this.isTree) this.addFolds();
    if ("sortable" in section.dataset && this.rows.length > 1) this.addSorting();
    if (this.rows.length >= FILTER_FROM_ROWS) this.addFilter();
    this.addFooter();
    this.draw();
  }

  addFolds() {
    this.rows.forEach((row, index) => {
      const next = this.rows[index + 1];
      const isParent = next && depth(next) > depth(row);
      const fold = element(isParent ? "button" : "span", { className: "fold" });
      row.cells[0].prepend(fold);
      if (!isParent) return;
      Object.assign(fold, { ariaLabel: "Fold", ariaExpanded: true });
      fold.onclick = () => {
        const opens = this.folded.delete(row);
        if (!opens) this.folded.add(row);
        fold.ariaExpanded = opens;
        this.draw();
        fold.focus();
      };
    });
  }

  addSorting() {
    const heads = [...this.section.querySelectorAll("th")];
    heads.forEach((head, column) => {
      const onclick = () => {
        const numeric = this.rows.some((row) => row.cells[column].hasAttribute("data-value"));
        const before = head.getAttribute("aria-sort");
        const descending = before ? before === "ascending" : numeric;
        heads.forEach((other) => other.removeAttribute("aria-sort"));
        head.setAttribute("aria-sort", descending ? "descending" : "ascending");
        this.sort(column, numeric, descending ? -1 : 1);
      };
      head.replaceChildren(element("button", { onclick }, head.textContent));
    });
  }

  // What was not measured comes last in both directions.
  sort(column, numeric, sign) {
    const keyed = this.rows.map((row) => {
      const cell = row.cells[column];
      return { row, key: numeric ? parseFloat(cell.getAttribute("data-value")) : cell.textContent };
    });
    const byNumber = (a, b) => isNaN(a.key) - isNaN(b.key) || sign * (a.key - b.key) || 0;
    const byText = (a, b) => sign * collator.compare(a.key, b.key);
    this.rows = keyed.sort(numeric ? byNumber : byText).map(({ row }) => row);
    this.draw();
  }

  addFilter() {
    const input = element("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter" });
    input.oninput = () => {
      this.words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
      this.limit = this.firstRows;
      this.draw();
    };
    this.section.querySelector(".heading").append(input);
  }

  addFooter() {
    const onclick = () => {
      this.limit += MORE_ROWS;
      this.draw();
    };
    this.more = element("button", { onclick }, "Show more");
    this.status = element("span", { role: "status" });
    this.footer = this.section.querySelector(".more");
    this.footer.replaceChildren(this.more, this.status);
  }

  showWholeName(cell) {
    if (!cell.matches("td[title]") || !getSelection().isCollapsed) return;
    [cell.lastChild.data, cell.title] = [cell.title, cell.lastChild.data];
    cell.classList.toggle("whole");
  }

  matches(row) {
    row.searchText ??= [...row.cells].map((cell) => `${cell.textContent} ${cell.title}`)
      .join(" ").toLowerCase();
    return this.words.every((word) => row.searchText.includes(word));
  }

  // In a tree, a match keeps the rows that lead to it.
  matchingRows() {
    let wantedAbove = 0;
    const keep = (row) => {
      const kept = depth(row) < wantedAbove || this.matches(row);
      if (kept) wantedAbove = depth(row);
      return kept;
    };
    return [...this.rows].reverse().filter(keep).reverse();
  }

  unfoldedRows() {
    let foldedAt = Infinity;
    return this.rows.filter((row) => {
      if (depth(row) > foldedAt) return false;
      foldedAt = this.folded.has(row) ? depth(row) : Infinity;
      return true;
    });
  }

  draw() {
    const rows = this.words.length ? this.matchingRows() : this.unfoldedRows();
    const shown = rows.slice(0, this.limit);
    this.body.replaceChildren(...shown);
    this.more.hidden = shown.length === rows.length;
    this.footer.hidden = this.more.hidden && !this.words.length;
    this.status.textContent = rows.length
      ? `${shown.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")} rows`
      : "No row matches.";
  }
}

function depth(row) {
  return Number(row.getAttribute("data-depth"));
}

addEventListener("DOMContentLoaded", () => {
  for (const table of document.querySelectorAll("table")) new Table(table.closest("section"));
});

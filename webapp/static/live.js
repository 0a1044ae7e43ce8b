// Fetches a live page's changing part each second, while it is in sight and not over.
const arrivals = document.getElementById("arrivals");
let shown;

async function refresh() {
  try {
    const reply = document.hidden ? null : await fetch("?rows", { cache: "no-store" });
    const rows = reply?.ok ? await reply.text() : shown;
    if (rows !== shown) arrivals.innerHTML = shown = rows;
  } finally {
    if (!arrivals.querySelector("[data-over]")) setTimeout(refresh, 1000);
  }
}

refresh();

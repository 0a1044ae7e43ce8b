// Fetches the live view's rows each second, while the page is in sight.
const arrivals = document.getElementById("arrivals");
let shown;

async function refresh() {
  try {
    const reply = document.hidden ? null : await fetch("?rows", { cache: "no-store" });
    const rows = reply?.ok ? await reply.text() : shown;
    if (rows !== shown) arrivals.innerHTML = shown = rows;
  } finally {
    setTimeout(refresh, 1000);
  }
}

refresh();

// Draws the page, and keeps a live one up to date.

async function fetchText(address) {
  // Without the user and password, which fetch refuses in an address.
  const response = await fetch(new URL(address, location.origin + location.pathname));
  const text = await response.text();
  if (!response.ok) throw new Error(text);
  return text;
}

{
  const main = document.querySelector('main');
  const live = main.dataset.live === 'true';
  const warning = element('p', {className: 'bad', hidden: true});
  let text = document.getElementById('data').textContent;
  let data = JSON.parse(text);
  let charts = [];

  const draw = () => {
    const focused = document.activeElement?.name;
    const scrolled = scrollY;
    charts.forEach((each) => each.destroy());
    main.replaceChildren(element('div', {}, warning, data.page === 'job' ? jobPage(data, live, draw) : overviewPage(data)));
    charts = waitingCharts.splice(0).map((make) => make());
    if (focused) document.getElementsByName(focused)[0]?.focus();
    scrollTo(scrollX, scrolled);
  };

  // A slow answer is asked for less often, and nothing moves under a reader who is selecting.
  const refresh = async () => {
    const start = performance.now();
    try {
      if (!document.hidden && getSelection().isCollapsed && !document.querySelector('select:focus:hover, pre:hover')) {
        const fresh = await fetchText(`${location.search || '?'}&json`);
        warning.hidden = true;
        if (fresh !== text) {
          text = fresh;
          data = JSON.parse(text);
          draw();
        }
      }
    } catch (error) {
      warning.textContent = `This page is out of date: ${error.message}`;
      warning.hidden = false;
    }
    schedule(10 * (performance.now() - start));
  };
  const schedule = (least) => {
    if (live && !data.job?.finish_time) setTimeout(refresh, Math.max(1000, least));
  };

  draw();
  main.dataset.readyMilliseconds = Math.round(performance.now());
  schedule(0);
}

// A job's charts, drawn by Chart.js.

Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.color = '#3c4654';
Chart.defaults.plugins.legend.labels.boxWidth = 14;

const BASE_COLOUR = '#7b8594';
const COLOURS = ['#1f6fd0', '#d9730d', '#1a9262', '#a246c2', '#c2375b', '#0e93a8', '#8a7a12'];

// Charts are made once their boxes are in the page and have a size.
const waitingCharts = [];

function chart(label, config) {
  const canvas = element('canvas', {role: 'img', ariaLabel: label});
  waitingCharts.push(() => new Chart(canvas, config));
  return element('div', {className: 'chart'}, canvas);
}

const axis = (text, more) => ({title: {display: true, text}, ...more});

// Red below the base, white at it, blue above. Each side spans its own range.
function heatColour(score, low, high) {
  if (score === 0) return '#3c4654';
  const [hue, share] = score >= 1 ? [213, (score - 1) / Math.max(high - 1, 0.01)] : [8, (1 - score) / Math.max(1 - low, 0.01)];
  return `hsl(${hue}, 72%, ${94 - 56 * share}%)`;
}

const MOST_CELLS = 48;  // On a side. Neighbouring values share a cell beyond that.

// The best score in each cell, over all other parameters.
function heatCells(parameters, {indexes, scores}, across, down) {
  const sides = [across, down].map((p) => {
    const {values} = parameters[p];
    const step = Math.ceil(values.length / MOST_CELLS);
    return {step, labels: values.filter((_, i) => i % step === 0).map((value) => (step > 1 ? `${value}+` : String(value)))};
  });
  const cells = new Map();
  scores.forEach((score, row) => {
    const [x, y] = [across, down].map((p, side) => Math.floor(indexes[row * parameters.length + p] / sides[side].step));
    const key = x * MOST_CELLS + y;
    if (!cells.has(key)) cells.set(key, {x, y, score: 0, tried: 0});
    const cell = cells.get(key);
    cell.score = Math.max(cell.score, score);
    cell.tried += 1;
  });
  return {sides, cells: [...cells.values()]};
}

function heatMap(parameters, scores, across, down) {
  const {sides, cells} = heatCells(parameters, scores, across, down);
  const worked = cells.map((cell) => cell.score).filter((score) => score > 0);
  const [low, high] = [Math.min(1, ...worked), Math.max(1, ...worked)];
  // Each cell is a floating bar.
  const scale = (side, p) => axis(parameters[p].name, {
    type: 'linear', min: -0.5, max: sides[side].labels.length - 0.5, offset: false, grid: {display: false},
    afterBuildTicks: (built) => { built.ticks = sides[side].labels.map((_, value) => ({value})); },
    ticks: {callback: (value) => sides[side].labels[value]},
  });
  const describe = ({dataIndex}) => {
    const {x, y, score, tried} = cells[dataIndex];
    return `${parameters[across].name} ${sides[0].labels[x]}, ${parameters[down].name} ${sides[1].labels[y]}: ` +
        `${score ? fixed(score) : 'failed'} (best of ${count(tried)})`;
  };
  const swatch = (score, text) => {
    const node = element('span', {className: 'badge'}, '\u00a0');
    node.style.background = heatColour(score, low, high);
    return [node, `${text}\u2003`];
  };
  return [
    chart('Heat map of scores', {
      type: 'bar',
      data: {datasets: [{
        data: cells.map(({x, y}) => ({x, y: [y - 0.47, y + 0.47]})),
        backgroundColor: cells.map((cell) => heatColour(cell.score, low, high)),
        barPercentage: 0.95, categoryPercentage: 1,
      }]},
      options: {
        scales: {x: scale(0, across), y: scale(1, down)},
        plugins: {legend: {display: false}, tooltip: {callbacks: {title: () => '', label: describe}}},
      },
    }),
    dim(low < 1 && swatch(low, fixed(low)), swatch(1, 'the base'), high > 1 && swatch(high, fixed(high)), swatch(0, 'failed'), 'Blank: no result.'),
  ];
}

function progressChart(steps) {
  return chart('Best score so far', {
    type: 'line',
    data: {datasets: [{data: steps.map((step) => ({x: step.seconds, y: step.score})), stepped: true, borderColor: COLOURS[0], backgroundColor: COLOURS[0], pointRadius: 2}]},
    options: {
      scales: {x: axis('seconds since the first result', {type: 'linear', min: 0}), y: axis('best screening score')},
      plugins: {legend: {display: false}, tooltip: {callbacks: {title: ([{dataIndex}]) => steps[dataIndex].variant}}},
    },
  });
}

// `results` are {result, band}, where the overall winner has no band.
function speedupChart(results, colourOf, keep) {
  const datasets = [];
  const boxes = [];
  for (const {result, band} of results) {
    const colour = colourOf(result.variant);
    const speedups = result.speedups.filter(keep).sort((a, b) => a.workload.elements - b.workload.elements);
    const line = (value, more) => datasets.push({
      data: speedups.map((s) => ({x: Math.log2(s.workload.elements), y: value(s)})),
      label: '', borderColor: colour, backgroundColor: colour, borderWidth: 2, pointRadius: 2.5, ...more,
    });
    const named = datasets.some((dataset) => dataset.label === result.variant);
    line((s) => s.speedup, {label: result.variant, named, borderDash: band ? [] : [4, 4]});
    const edge = {borderWidth: 0, pointRadius: 4, pointStyle: 'line', pointBorderWidth: 1.5, backgroundColor: `${colour}38`, named: true};
    line((s) => s.interval?.low ?? s.speedup, {...edge, label: 'interval from'});
    line((s) => s.interval?.high ?? s.speedup, {...edge, label: 'interval to', fill: band ? '-1' : false});
    if (band) boxes.push({colour, from: Math.log2(band.min_elements), to: Math.log2(band.max_elements)});
  }
  const shadeBands = {
    id: 'bands',
    beforeDraw({ctx, chartArea, scales: {x}}) {
      for (const {colour, from, to} of boxes) {
        ctx.fillStyle = `${colour}1a`;
        ctx.fillRect(x.getPixelForValue(from), chartArea.top, x.getPixelForValue(to) - x.getPixelForValue(from), chartArea.height);
      }
    },
  };
  return chart('Speedup by size', {
    type: 'line',
    data: {datasets},
    plugins: [shadeBands],
    options: {
      scales: {
        x: axis('elements', {type: 'linear', ticks: {precision: 0, callback: (power) => `2^${power}`}}),
        y: axis('speedup over the base', {suggestedMin: 0.98, suggestedMax: 1.02}),
      },
      plugins: {
        legend: {onClick: null, labels: {filter: (item) => !datasets[item.datasetIndex].named}},
        tooltip: {callbacks: {title: ([{raw}]) => size(Math.round(2 ** raw.x))}},
      },
    },
  });
}

const BINS = 60;

function samplesChart(heat, colourOf) {
  const series = [['base', heat.base], ...Object.entries(heat.variants)]
      .map(([name, samples]) => [name, (samples?.gpu_seconds ?? []).map((s) => s * 1e6).sort((a, b) => a - b)])
      .filter(([, times]) => times.length > 0);
  // The slowest hundredth goes into the last bin, so that it does not squeeze the rest.
  const low = Math.min(...series.map(([, times]) => times[0]));
  const high = Math.max(...series.map(([, times]) => times[Math.floor(0.99 * (times.length - 1))]));
  const width = Math.max(high - low, low / 1000) / BINS;
  const datasets = series.map(([name, times]) => {
    const shares = new Array(BINS + 1).fill(0);
    for (const time of times) shares[Math.min(BINS, Math.floor((time - low) / width))] += 100 / times.length;
    return {
      label: `${name} (${count(times.length)} samples)`, backgroundColor: `${colourOf(name)}b0`,
      data: shares.map((y, bin) => ({x: low + (bin + 0.5) * width, y: y || null})), grouped: false, barPercentage: 1, categoryPercentage: 1,
    };
  });
  return chart('Distributions of the samples', {
    type: 'bar',
    data: {datasets},
    options: {scales: {x: axis('GPU time, µs', {type: 'linear', grid: {offset: false}}), y: axis('% of samples')}},
  });
}

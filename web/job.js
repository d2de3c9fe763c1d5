// A job's page.

function resultTable(result) {
  const rated = result.speedups.some((s) => s.gb_per_second > 0);
  const rate = (s) => `${count(s.gb_per_second)}${s.percent_of_ceiling ? ` (${s.percent_of_ceiling.toFixed(0)}% of ceiling)` : ''}`;
  return table(['workload', 'base', 'variant', 'speedup', 'interval', rated ? 'GB/s' : ''], result.speedups.map((s) => [
    workloadName(s.workload), duration(s.base_seconds), duration(s.seconds), fixed(s.speedup),
    s.interval?.confidence ? `${fixed(s.interval.low)} to ${fixed(s.interval.high)}` : '', rated ? rate(s) : '',
  ]), '');
}

function winnerSection(search, header) {
  const result = search.winner ?? search.fastest;
  if (!result) return null;
  return section(search.winner ? 'Winner' : 'Fastest so far, not confirmed',
      result.variant === 'base' ? dim('No one variant is proven to beat the base on every workload.') : [
        element('p', {}, code(result.variant), ` scores ${fixed(result.score)}. `, result.policy),
        resultTable(result),
      ],
      search.bands.length > 1 && bandsTable(search.bands),
      shapesTable(search.shapes),
      header && disclosure('code', 'As code', () => copyable(header)) || null);
}

function verifiedSection(verified) {
  const {result, failure, holds} = verified;
  return section([code(result.variant), ' ', placeName(verified) && `${placeName(verified)} `, holds ? badge('holds', 'good') : badge('does not hold', 'bad')],
      failure ? element('pre', {}, `${failure.status}: ${failure.reason}\n${failure.log}`) : resultTable(result));
}

const PROFILE_FIGURES = [
  ['launches', 'launches', count], ['duration', 'seconds', duration], ['DRAM bytes', 'dram_bytes', count],
  ['L2 sectors', 'l2_sectors', count], ['sectors per request', 'sectors_per_request', (n) => n.toFixed(2)],
  ['bank conflicts', 'bank_conflicts', count], ['barrier stalls', 'barrier_stall_percent', (n) => `${n.toFixed(1)}%`],
  ['registers', 'registers', count], ['occupancy', 'occupancy_percent', (n) => `${n.toFixed(1)}%`],
];

function profileSections(profiles) {
  return (profiles[0]?.phases ?? []).map((phase, p) => {
    const rows = profiles.flatMap((profile) => (profile.phases[p]?.kernels ?? []).map((kernel) => [
      code(kernel.name), code(profile.variant), ...PROFILE_FIGURES.map(([, key, show]) => (kernel[key] === null ? '' : show(kernel[key]))),
    ]));
    return section(`Profile at ${workloadName(profiles[0].workload)}${phase.name ? `, phase ${phase.name}` : ''}`,
        table(['kernel', 'variant', ...PROFILE_FIGURES.map(([label]) => label)], rows, 'It launches no kernel.'),
        phase.algorithm_bytes > 0 && dim(`The algorithm must move ${count(phase.algorithm_bytes)} bytes.`));
  });
}

function heatSection(data, redraw) {
  const algorithms = data.plan.space.algorithms;
  const best = data.algorithms.map(({scores}) => scores.reduce((a, b) => Math.max(a, b), 0));
  const [pickAlgorithm, a] = chooser('algorithm', 'algorithm', algorithms.map(({name}) => name), best.indexOf(Math.max(...best)), redraw);
  const {parameters} = algorithms[a];
  const names = parameters.map(({name}) => name);
  const varied = [...names.keys()].filter((p) => parameters[p].values.length > 1);
  const [pickAcross, across] = chooser(`across ${a}`, 'across', names, varied[1] ?? varied[0] ?? 0, redraw);
  const [pickDown, down] = chooser(`up ${a}`, 'up', names, varied[0] ?? 0, redraw);
  return section('Best screening score, by two parameters', algorithms.length > 1 && pickAlgorithm, pickAcross, pickDown,
      names.length > 0 && heatMap(parameters, data.algorithms[a], across, down));
}

function speedupSection(search, colourOf, redraw) {
  const results = search.bands.map((band) => ({result: band.result, band}));
  const overall = search.winner ?? search.fastest;
  if (overall && (overall.variant !== 'base' || results.length === 0)) results.push({result: overall});
  const others = ({workload: {elements, ...axes}}) => assignments(axes).join(' ');
  const speedups = results.flatMap(({result}) => result.speedups).filter((s) => s.workload.elements);
  if (speedups.length === 0) return null;
  const settings = [...new Set(speedups.map(others))];
  const [pick, index] = chooser('axes', 'at', settings, 0, redraw);
  return section('Speedup by size, with intervals and bands', settings.length > 1 && pick,
      speedupChart(results, colourOf, (s) => others(s) === settings[index]));
}

function samplesSection(samples, colourOf, redraw) {
  const heats = samples.filter((heat) => heat.base?.gpu_seconds.length > 0);
  if (heats.length === 0) return null;
  const [pick, index] = chooser('workload', 'at', heats.map((heat) => workloadName(heat.workload)), heats.length - 1, redraw);
  return section('Samples of the base and the winner', pick, samplesChart(heats[index], colourOf));
}

function failuresSection(search, failures) {
  return search.failed > 0 && section(`Failures: ${count(search.failed)}`,
      failures.map((failed) => disclosure(`failure ${failed.variant}`,
          [badge(failed.status, 'bad'), failed.draft && badge('draft'), code(failed.variant), ` ${failed.reason}`], () => element('pre', {}, failed.log || 'It has no log.'))),
      search.failed > failures.length && dim('`warpsweep top --failed` lists the rest.'));
}

function jobPage(data, live, redraw) {
  const {job} = data;
  const title = `Job ${job.id}: ${problemName(job.spec.problem)}`;
  document.title = title;
  const head = [live && link('.', 'warpsweep'), element('h1', {}, title)];
  const search = job.searches.find(({id}) => id === data.search_id);
  if (!search) return [head, element('p', {}, badge(job.state), job.message)];
  const colours = new Map([['base', BASE_COLOUR]]);
  const colourOf = (variant) => {
    if (!colours.has(variant)) colours.set(variant, COLOURS[(colours.size - 1) % COLOURS.length]);
    return colours.get(variant);
  };
  const {environment} = search;
  const models = [...new Set(job.searches.map((each) => each.environment.gpu.model))];
  const screened = data.progress.length > 0;
  return [
    head,
    element('p', {}, badge(job.state), badge(environment.origin), `${gpuName(environment)}. `,
        search.evaluated > 0 && `${count(search.evaluated)} variants, ${count(search.failed)} failed, in ${duration(search.elapsed_seconds)}. `,
        job.state === 'running' && progressOf(search), ` ${job.message}`),
    environment.origin === 'replayed' && dim('These figures are a replay of a recording: nothing was measured here.'),
    live && models.length > 1 && element('p', {}, models.map((gpu) => [link(`job?${new URLSearchParams({id: job.id, gpu})}`, gpu), '\u2003'])),
    bullets(search.notes, search.warnings),
    element('div', {className: 'pair'},
        speedupSection(search, colourOf, redraw), samplesSection(data.samples, colourOf, redraw),
        screened && heatSection(data, redraw), screened && section('Best so far', progressChart(data.progress))),
    winnerSection(search, data.code),
    search.verified.map(verifiedSection),
    profileSections(search.profiles),
    failuresSection(search, data.failures),
  ];
}

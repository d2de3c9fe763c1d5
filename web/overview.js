// The dashboard's first page.

function fleetSection(workers) {
  const rate = (gbs) => (gbs ? count(gbs) : '');
  return section(`Fleet: ${workers.length}`, table(
      ['host', 'GPU', 'UUID and PCI', 'driver', 'copy GB/s', 'triad GB/s', 'health', 'job'],
      workers.map(({host, environment, calibration, health, message, draining, job_id: job, compile_only: compileOnly,
        compilers, leases}) => compileOnly ? [
        host, `none; ${compilers} compilers`, '', '', '', '', [badge(health), message], leases ? `compiling ${leases}` : 'idle',
      ] : [
        host, [gpuName(environment), ' ', environment.origin !== 'measured' && badge(environment.origin)],
        code(`${environment.gpu.uuid} ${environment.gpu.pci_bus_id}`), environment.toolchain?.driver,
        rate(calibration?.copy_gb_per_second), rate(calibration?.triad_gb_per_second),
        [badge(health), draining && badge('draining'), message], job ? link(`job?id=${job}`, job) : 'idle',
      ]), 'There are no workers.'));
}

function jobsSection(jobs, older) {
  const outcome = (job, search) => [
    element('div', {}, job.searches.length > 1 && `${search.environment.gpu.model}: `,
        job.state === 'running' && !search.winner && progressOf(search),
        search.environment.origin !== 'measured' && [' ', badge(search.environment.origin)],
        search.winner && [code(search.winner.variant), ` ${fixed(search.winner.score)}`]),
  ];
  const kind = ({verify}) => verify && [' ', badge(verify.profile ? 'profile' : 'verify')];
  return section('Jobs', table(['job', 'problem', 'state', 'owner', 'created', 'variants', 'progress or winner'], jobs.map((job) => {
    const searches = job.searches.filter((search) => search.phase !== 'superseded');
    return [
      link(`job?id=${job.id}`, job.id), [problemName(job.spec.problem), kind(job.spec)], badge(job.state), job.owner, moment(job.create_time),
      count(searches.reduce((sum, search) => sum + search.evaluated, 0)),
      [searches.map((search) => outcome(job, search)), job.message.split('\n')[0]],
    ];
  }), 'There are no jobs.'), older > 0 && element('p', {}, link(`?before=${older}`, 'Older jobs')));
}

const headers = new Map();  // By winner and the time at which it was published.

function headerOf(answer) {
  const query = new URLSearchParams({problem: problemName(answer.problem), gpu: answer.environment.gpu.model, at: answer.publish_time});
  const box = element('div');
  const show = (text) => box.append(...(text ? copyable(text) : [dim('This kernel has no header.')]));
  if (headers.has(`${query}`)) {
    show(headers.get(`${query}`));
  } else {
    fetchText(`code?${query}`).then((text) => {
      headers.set(`${query}`, text);
      show(text);
    }, (error) => box.append(dim(error.message)));
  }
  return box;
}

function winnersSections(winners) {
  const archOf = ({environment: {gpu}}) => gpu.arch || gpu.model;
  const archs = [...new Set(winners.map(archOf))].sort((a, b) => a.localeCompare(b, 'en', {numeric: true}));
  return archs.map((arch) => section(`Best on ${arch}`, table(['problem', 'overall winner', 'score', 'best band or shape', 'from'],
      winners.filter((answer) => archOf(answer) === arch).map((answer) => {
        const name = problemName(answer.problem);
        const peak = Math.max(...[...answer.bands, ...answer.shapes].map((part) => part.result.max));
        return [
          disclosure(`winner ${arch} ${name}`, name, () => [bullets(answer.notes, answer.warnings), bandsTable(answer.bands), shapesTable(answer.shapes), headerOf(answer)]),
          code(answer.result.variant), fixed(answer.result.score), peak > 1 ? `up to ${fixed(peak)}` : '',
          [badge(answer.environment.origin), answer.pinned && badge('pinned'), answer.stale && badge('stale'),
            answer.job_id ? link(`job?id=${answer.job_id}`, answer.environment.gpu.model) : answer.environment.gpu.model],
        ];
      }))));
}

function runFindings(run) {
  const findings = (kind, tone, list) => list.map((f) => [
    badge(kind, tone), f.origin !== 'measured' && badge(f.origin), `${f.problem} on ${f.gpu}, ${placeName(f) || 'overall'}: `,
    code(f.variant), `: ${f.message} `, link(`job?id=${f.job_id}`, `job ${f.job_id}`),
  ]);
  return [
    ...findings('regression', 'bad', run.regressions), ...findings('withdrawn', 'warn', run.withdrawn),
    ...findings('new', 'good', run.new_winners), ...run.slow_cards.map((text) => [badge('slow'), text]),
    ...run.failures.map((text) => [badge('failed', 'bad'), text]), ...run.environment_changes, ...run.notes,
  ];
}

function sweepsSection(sweeps, runs) {
  return section('Sweeps',
      table(['sweep', 'schedule', 'window', 'GPUs', 'next run'], sweeps.map((sweep) => [
        sweep.name, [code(sweep.schedule), ` ${sweep.time_zone}`], duration(sweep.window_seconds), sweep.gpus.join(', ') || 'all', moment(sweep.next_run_time),
      ]), 'There are no sweeps.'),
      runs.map((run) => disclosure(`run ${run.id}`, [
        `Run ${run.id} of ${run.sweep}, ${moment(run.start_time)} `, badge(run.state),
        run.regressions.length > 0 && badge(`regressions: ${run.regressions.length}`, 'bad'),
        run.new_winners.length > 0 && badge(`new winners: ${run.new_winners.length}`, 'good'),
      ], () => bullets(runFindings(run)) || dim('Nothing has changed.'))));
}

function overviewPage(data) {
  return [element('h1', {}, 'warpsweep'), fleetSection(data.workers), jobsSection(data.jobs, data.older),
    winnersSections(data.winners), sweepsSection(data.sweeps, data.runs)];
}

export const PAGE = /* html */ `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>Traffic surge</title>
<style>
  :root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; }
  body { max-width: 40rem; margin: 8vh auto; padding: 0 16px; }
  button { padding: 8px 16px; margin-right: 10px; font: inherit; color: #fff; background: #4f46e5; border: 0; border-radius: 7px; cursor: pointer; }
  button:disabled { opacity: .5; cursor: default; }
  table { width: 100%; border-collapse: collapse; }
  th, td { padding: 6px 0; text-align: left; border-bottom: 1px solid #8885; }
</style>
<main>
  <h1>Traffic surge</h1>
  <p>This shop has no timer. Its task, <code>prices:refresh</code>, comes due five seconds after each run and then waits
  for a visitor. When six arrive at once, each is answered first, and the task runs once.</p>
  <p><button disabled>Send six requests at once</button> <span id="state"></span></p>
  <p id="answers" role="status"></p>
  <h2 id="totals">Runs</h2>
  <table>
    <thead><tr><th>Started<th>Trigger<th>Had been due for<th>Outcome</thead>
    <tbody></tbody>
  </table>
</main>
<script type="module">
  const $ = (selector) => document.querySelector(selector);
  const plural = (count, noun) => count + ' ' + noun + (count === 1 ? '' : 's');

  $('button').onclick = async () => {
    const start = performance.now();
    await Promise.all(Array.from({ length: 6 }, () => fetch('products', { cache: 'no-store' })));
    $('#answers').textContent = 'All six were answered within ' + Math.ceil(performance.now() - start) + ' ms.';
  };

  while (true) {
    const { visits, starts, running, dueInMs, runs } = await (await fetch('status')).json();
    $('button').disabled = running || dueInMs > 0;
    const waiting = dueInMs > 0 ? 'due in ' + Math.ceil(dueInMs / 1000) + ' s' : 'due';
    $('#state').textContent = 'The task is ' + (running ? 'running' : waiting) + '.';
    $('#totals').textContent = plural(visits, 'request') + ', ' + plural(starts, 'run');
    $('tbody').replaceChildren();
    for (const { startedAt, trigger, latenessMs, outcome } of runs) {
      const row = $('tbody').insertRow();
      const cells = [new Date(startedAt).toLocaleTimeString(), trigger, (latenessMs / 1000).toFixed(1) + ' s', outcome];
      for (const text of cells) row.insertCell().textContent = text;
    }
    await new Promise((resolve) => setTimeout(resolve, 250));
  }
</script>
</html>`;

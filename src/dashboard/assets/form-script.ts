/** Sends forms as JSON, which every app can receive and no other site can post. It follows `LIVE_SCRIPT`. */
export const FORM_SCRIPT = /* js */ `
function selection() {
  const all = $('[data-filter]:checked');
  if (all) return { count: Number(all.dataset.total), values: { filter: JSON.parse(all.dataset.filter) } };
  const ids = $$('[data-id]:checked').map((box) => box.dataset.id);
  return { count: ids.length, values: { ids } };
}

function wasChanged(control) {
  if (!control.options) return control.value !== control.defaultValue;
  return control.value !== ($('[selected]', control) ?? control.options[0]).value;
}

function requestOf(form) {
  const file = $('[type=file]', form)?.files[0];
  if (file) return { headers: { 'Content-Type': 'text/csv' }, body: file };
  const values = 'forSelection' in form.dataset ? selection().values : JSON.parse(form.dataset.values);
  const wanted = ([name]) => !('changesOnly' in form.dataset) || wasChanged(form.elements.namedItem(name));
  const fields = Object.fromEntries([...new FormData(form)].filter(wanted));
  if ('changesOnly' in form.dataset && Object.keys(fields).length === 0) throw new Error('Nothing was changed.');
  return { headers: { 'Content-Type': 'application/json' }, body: JSON.stringify({ values, fields }) };
}

async function submit(form, button) {
  const url = button?.getAttribute('formaction') ?? form.getAttribute('action');
  const response = await fetch(url, { method: 'POST', ...requestOf(form) });
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(answer.detail?.replace(/^The request: /, '') ?? 'The server answered ' + response.status + '.');
  if (answer.reload) return location.reload();
  if (answer.go) return location.assign(answer.go);

  if (!button?.matches('[data-stay]')) form.closest('dialog')?.close();
  if ('forSelection' in form.dataset) for (const box of $$('[type=checkbox]')) box.checked = false;
  if (answer.html) {
    $('#result .stack').innerHTML = answer.html;
    $('#result').showModal();
  }
  await refresh().catch(outOfDate);
  if (answer.notice) notify(answer.notice, answer.failed);
}

const sending = new WeakSet();
document.addEventListener('submit', async (event) => {
  const form = event.target;
  if (!form.matches('[data-values]')) return;
  event.preventDefault();
  if (sending.has(form)) return;
  sending.add(form);
  form.ariaBusy = 'true';
  const problem = $('.problem', form);
  problem?.replaceChildren();
  notify('');
  try {
    await submit(form, event.submitter);
  } catch (error) {
    const text = error instanceof TypeError ? 'The server did not answer. Reload to see if it was done.' : error.message;
    if (problem) problem.textContent = text;
    else notify(text, true);
  }
  sending.delete(form);
  form.ariaBusy = null;
});

const CLICKS = {
  'data-open'(button) {
    const dialog = button.nextElementSibling;
    const selected = $('[data-selected]', dialog);
    if (selected) {
      const { count } = selection();
      selected.textContent = 'This applies to ' + count.toLocaleString('en-US') + (count === 1 ? ' install.' : ' installs.');
    }
    $('form', dialog).reset();
    $('.problem', dialog).replaceChildren();
    dialog.showModal();
  },
  'data-close': (button) => button.closest('dialog').close(),
  async 'data-copy'(button) {
    const code = button.previousElementSibling;
    getSelection().selectAllChildren(code);
    const copied = await navigator.clipboard?.writeText(code.textContent).then(() => true, () => false);
    button.textContent = copied ? 'Copied' : 'Press Ctrl+C';
  },
  'data-download'({ dataset }) {
    // With a byte order mark, without which Excel misreads UTF-8.
    const href = URL.createObjectURL(new Blob(['\\uFEFF', dataset.text], { type: 'text/csv' }));
    Object.assign(document.createElement('a'), { href, download: dataset.download }).click();
  },
  'data-tick-page': tickPage,
  'data-filter': tickPage,
  'data-id'() {
    for (const box of $$('[data-filter], [data-tick-page]')) box.checked = false;
  },
};

function tickPage(clicked) {
  const { checked } = clicked;
  $('[data-filter]').checked &&= clicked.matches('[data-filter]');
  for (const box of $$('[data-id], [data-tick-page]')) box.checked = checked;
}

document.addEventListener('click', ({ target }) => {
  for (const [attribute, act] of Object.entries(CLICKS)) if (target.hasAttribute(attribute)) act(target);
});
$('#result')?.addEventListener('close', ({ target }) => target.open || $('.stack', target).replaceChildren());
`;

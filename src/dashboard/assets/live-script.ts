/** Keeps a page current, by fetching it again and patching what differs. */
export const LIVE_SCRIPT = /* js */ `
const $ = (selector, root = document) => root.querySelector(selector);
const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];

let noticeTimer;
function notify(text, failed) {
  const notice = $('#notice');
  notice.textContent = text;
  notice.className = failed ? 'failed' : '';
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (notice.textContent = ''), failed ? 12000 : 4000);
}

const identity = (node) => node.nodeName + (node.dataset?.key ?? '');

// Nodes are kept wherever they can be, so that focus, typed text and whatever is unfolded stay.
function patch(node, fresh) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.data !== fresh.data) node.data = fresh.data;
    return;
  }
  if (node.id === 'live' || node.matches('dialog[open]')) return;
  for (const { name } of [...node.attributes]) {
    if (name !== 'open' && !fresh.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  const follows = node.matches('[data-tail]') && node.scrollHeight - node.scrollTop - node.clientHeight < 8;
  const old = Map.groupBy(node.childNodes, identity);
  const pairs = [...fresh.childNodes].map((child) => [old.get(identity(child))?.shift(), child]);
  for (const gone of [...old.values()].flat()) gone.remove();
  pairs.forEach(([kept, child], index) => {
    if (kept) patch(kept, child);
    const there = node.childNodes[index] ?? null;
    if (there !== (kept ?? child)) node.insertBefore(kept ?? child, there);
  });
  if (follows) node.scrollTop = node.scrollHeight;
}

let latestRefresh = 0;
async function refresh() {
  const turn = ++latestRefresh;
  const response = await fetch(location.href);
  const fresh = $('#shell', new DOMParser().parseFromString(await response.text(), 'text/html'));
  // Never while a dialog is open: it may hold the only copy of a key.
  if (response.status === 401 && !$('dialog[open]')) return location.reload();
  if (!fresh) throw new Error(response.statusText);
  if (turn === latestRefresh) patch($('#shell'), fresh);
}

const outOfDate = () => notify('The server does not answer, so this page may be out of date.', true);

// A page that is slow to make is asked for less often.
async function keepCurrent() {
  const started = performance.now();
  if (!document.hidden && $('#live').ariaPressed === 'true' && !$('dialog[open]')) await refresh().catch(outOfDate);
  setTimeout(keepCurrent, Math.min(30000, Math.max(1000, 20 * (performance.now() - started))));
}

if ($('#live')) {
  $('#live').addEventListener('click', ({ target }) => (target.ariaPressed = String(target.ariaPressed !== 'true')));
  setTimeout(keepCurrent, 1000);
}
$('nav [aria-current]')?.scrollIntoView({ block: 'nearest', inline: 'center' });
`;

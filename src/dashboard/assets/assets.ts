import { hash } from 'node:crypto';
import { COMPONENT_STYLES } from './component-styles.js';
import { FORM_SCRIPT } from './form-script.js';
import { LAYOUT_STYLES } from './layout-styles.js';
import { LIVE_SCRIPT } from './live-script.js';

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="8" fill="#4f46e5"/><path d="M24.5 16A8.5 8.5 0 1116 7.5M16 11.5V16l3 2" fill="none" stroke="#fff" stroke-width="2.4" stroke-linecap="round" stroke-linejoin="round"/><circle cx="22.3" cy="9.7" r="1.7" fill="#fff"/></svg>`;

function asset(file: string, type: string, text: string) {
  return { file, type: `${type}; charset=utf-8`, text, href: `${file}?v=${hash('sha256', text).slice(0, 10)}` };
}

/** They are strings in modules, so that any compiler or bundler ships them with no step to copy files. */
export const ASSETS = {
  styles: asset('dashboard.css', 'text/css', LAYOUT_STYLES + COMPONENT_STYLES),
  script: asset('dashboard.js', 'text/javascript', LIVE_SCRIPT + FORM_SCRIPT),
  icon: asset('icon.svg', 'image/svg+xml', ICON),
};

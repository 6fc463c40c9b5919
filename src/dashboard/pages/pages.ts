import { backupsPage } from './backups.page.js';
import { enrolmentPage } from './enrolment.page.js';
import { fleetPage } from './fleet.page.js';
import { installPage } from './install.page.js';
import { installsPage } from './installs.page.js';
import { alertsPage, auditPage } from './logs.page.js';
import type { Page } from './page.js';
import { rolloutPage } from './rollout.page.js';
import { settingsPage } from './settings.page.js';
import { taskPage } from './task.page.js';
import { tasksPage } from './tasks.page.js';
import { timelinePage } from './timeline.page.js';

export const PAGES: Page[] = [
  tasksPage,
  taskPage,
  timelinePage,
  settingsPage,
  fleetPage,
  installsPage,
  installPage,
  rolloutPage,
  backupsPage,
  alertsPage,
  enrolmentPage,
  auditPage,
];

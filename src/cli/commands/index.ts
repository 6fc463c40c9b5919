import type { Command } from '../command.js';
import { FLEET_CHANGE_COMMANDS } from './fleet-change.commands.js';
import { FLEET_VIEW_COMMANDS } from './fleet-view.commands.js';
import { RUN_COMMANDS } from './run.commands.js';
import { SETUP_COMMANDS } from './setup.commands.js';
import { TASK_COMMANDS } from './task.commands.js';

export const COMMANDS: Command[] = [
  ...RUN_COMMANDS,
  ...TASK_COMMANDS,
  ...SETUP_COMMANDS,
  ...FLEET_VIEW_COMMANDS,
  ...FLEET_CHANGE_COMMANDS,
];

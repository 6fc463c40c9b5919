import type { Command } from '../command.js';
import { RUN_COMMANDS } from './run.commands.js';
import { SETUP_COMMANDS } from './setup.commands.js';
import { TASK_COMMANDS } from './task.commands.js';

export const COMMANDS: Command[] = [...RUN_COMMANDS, ...TASK_COMMANDS, ...SETUP_COMMANDS];

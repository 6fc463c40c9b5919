import type { LazyTaskOptions } from './task.options.js';

const DECLARATIONS = 'nestjs-lazy-cron:tasks';

export interface Declaration {
  method: string | symbol;
  options: LazyTaskOptions<never>;
}

/** Makes a method of a provider or controller a task. It is called with a `TaskRun`. */
export function LazyTask<Provider = unknown>(options: LazyTaskOptions<Provider> = {}): MethodDecorator {
  // Kept on the class and not on the function, which another decorator may replace.
  return (target, method) => Reflect.defineMetadata(DECLARATIONS, [{ method, options }, ...ownOf(target)], target);
}

/** The tasks of an instance, or the static ones of a class. A method that is decorated again replaces its parent's. */
export function declarationsOf(holder: object): Declaration[] {
  const found: Declaration[] = [];
  for (let level: object | null = holder; level; level = Reflect.getPrototypeOf(level)) {
    found.push(...ownOf(level).filter(({ method }) => !found.some((nearer) => nearer.method === method)));
  }
  return found;
}

function ownOf(target: object): Declaration[] {
  return (Reflect.getOwnMetadata(DECLARATIONS, target) as Declaration[] | undefined) ?? [];
}

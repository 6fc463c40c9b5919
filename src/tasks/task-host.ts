import { createContextId, type DiscoveryService, ModuleRef } from '@nestjs/core';
import type { TaskRun } from './task-run.js';
import type { TaskTarget } from './task.js';

type Wrapper = ReturnType<DiscoveryService['getProviders']>[number];

/** What `@Inject(REQUEST)` gives a request-scoped provider during a run. */
export interface TaskRequest {
  taskRun: TaskRun;
  headers: Record<string, never>;
}

/** Something in the app whose methods may be tasks: a provider, a controller, or the class of one. */
export class TaskHost {
  private constructor(
    /** The instance or, where each run gets its own, the prototype. */
    readonly methods: object,
    readonly className: string,
    readonly moduleName: string,
    private readonly provider: NonNullable<TaskTarget['provider']>,
  ) {}

  /** Each once, however many tokens or modules it is provided under. */
  static discover(discovery: DiscoveryService): TaskHost[] {
    const hosts = new Map<unknown, TaskHost>();
    for (const wrapper of [...discovery.getProviders(), ...discovery.getControllers()]) {
      if (wrapper.isAlias) continue;
      const type = wrapper.inject ? undefined : (wrapper.metatype as { prototype: object } | null | undefined);
      const shared = wrapper.isDependencyTreeStatic() && !wrapper.isTransient;
      const methods: unknown = shared ? wrapper.instance : type?.prototype;
      if (typeof methods !== 'object' || methods === null) continue;
      const owner = Reflect.getPrototypeOf(methods) && (methods.constructor as object & { name: string });
      if (!owner) continue;

      const host = (holder: object, provider: TaskHost['provider']) =>
        new TaskHost(holder, owner.name, wrapper.host?.name ?? 'the app', provider);
      const identity = type?.prototype ?? methods;
      if (!hosts.has(identity)) hosts.set(identity, host(methods, shared ? () => methods : freshInstance(wrapper)));
      if (!hosts.has(owner))
        hosts.set(
          owner,
          host(owner, () => owner),
        );
    }
    return [...hosts.values()];
  }

  nameOf(method: string | symbol): string {
    return `${this.className}.${typeof method === 'symbol' ? method.description : method}`;
  }

  /** With `passRun: false` the method is called with no argument. */
  target(method: string | symbol, passRun = true): TaskTarget {
    return {
      origin: `${this.nameOf(method)} in ${this.moduleName}`,
      provider: this.provider,
      call: (run, provider) =>
        (provider as Record<string | symbol, (run?: TaskRun) => unknown>)[method]!(...(passRun ? [run] : [])),
    };
  }
}

function freshInstance(wrapper: Wrapper): (run: TaskRun) => Promise<object> {
  return (taskRun) => {
    const module = wrapper.host!.getProviderByKey<ModuleRef>(ModuleRef).instance;
    const context = createContextId();
    module.registerRequestByContextId({ taskRun, headers: {} } satisfies TaskRequest, context);
    return module.resolve<unknown, object>(wrapper.token, context, { strict: true });
  };
}

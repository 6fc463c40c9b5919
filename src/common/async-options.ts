import type { FactoryProvider, InjectionToken, ModuleMetadata } from '@nestjs/common';

/** What every module's `forRootAsync` takes. */
export interface AsyncOptions<Options> extends Pick<ModuleMetadata, 'imports'>, Pick<FactoryProvider, 'inject'> {
  useFactory: (...injected: never[]) => Options | Promise<Options>;
}

/** Provides, under `token`, what `parse` makes of the factory's result. */
export function optionsProvider<Options>(
  token: InjectionToken,
  { inject, useFactory }: AsyncOptions<Options>,
  parse: (options: Options) => unknown,
): FactoryProvider {
  return { provide: token, inject, useFactory: async (...injected: never[]) => parse(await useFactory(...injected)) };
}

import { Catch, SetMetadata, VersioningType } from '@nestjs/common';
import { HttpAdapterHost, Reflector } from '@nestjs/core';
import { map } from 'rxjs';

export const Public = () => SetMetadata('isPublic', true);

/** For `configure`: a prefix (`/api`), URI versioning, a guard that needs `Public()`, and a pipe, filter and wrapper. */
export function makeStrict(app) {
  @Catch()
  class Everything {
    catch(_error, host) {
      app.get(HttpAdapterHost).httpAdapter.reply(host.switchToHttp().getResponse(), { oops: true }, 500);
    }
  }
  app.setGlobalPrefix('api');
  app.enableVersioning({ type: VersioningType.URI, defaultVersion: '1' });
  app.useGlobalGuards({ canActivate: (context) => app.get(Reflector).get('isPublic', context.getHandler()) === true });
  app.useGlobalPipes({
    transform() {
      throw new Error('This pipe refuses everything.');
    },
  });
  app.useGlobalFilters(new Everything());
  app.useGlobalInterceptors({ intercept: (_context, next) => next.handle().pipe(map((data) => ({ data }))) });
}

import { hash } from 'node:crypto';
import { Controller, Get, Header, Param } from '@nestjs/common';

/** The whole product: a module that each site downloads, and loads when it starts. */
function build(version: string): string {
  return `export const homePage = (site) => \`Welcome to \${site}, running \` + ${JSON.stringify(version)};\n`;
}

/** What `fleet.publishRelease()` needs to know of a version that the head at `headUrl` serves. */
export function release(headUrl: string, version: string) {
  return { version, url: `${headUrl}/releases/${version}`, sha256: hash('sha256', build(version)) };
}

/** Stands in for wherever you keep your builds. */
@Controller('releases')
export class ReleasesController {
  @Get(':version')
  @Header('Content-Type', 'application/octet-stream')
  download(@Param('version') version: string): string {
    return build(version);
  }
}

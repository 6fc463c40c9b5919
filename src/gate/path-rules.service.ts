import { Inject, Injectable } from '@nestjs/common';
import { ApplicationConfig } from '@nestjs/core';
import picomatch from 'picomatch';
import { LAZY_CRON_OPTIONS } from '../common/options.token.js';
import { Settings } from '../settings/settings.service.js';
import type { GateOptions } from './gate.options.js';

const STATIC_FILES =
  '/**/*.{css,js,mjs,map,ico,png,jpg,jpeg,gif,svg,webp,avif,woff,woff2,ttf,otf,eot,txt,xml,webmanifest,mp3,mp4,webm,pdf,wasm}';

type Matcher = (path: string) => boolean;

/** Which paths tick the scheduler. */
@Injectable()
export class PathRules {
  private readonly own = ['/', STATIC_FILES, '/lazy-cron/**'];
  private compiled?: { excluded: Matcher; included: Matcher };

  constructor(
    @Inject(LAZY_CRON_OPTIONS) private readonly options: GateOptions,
    private readonly settings: Settings,
    private readonly config: ApplicationConfig,
  ) {
    settings.onChange(() => (this.compiled = undefined));
  }

  /** What the package and the app's code exclude, which an operator cannot take away. */
  get builtIn(): string[] {
    return [...this.own, ...(this.options.gate ? this.options.gate.exclude : [])];
  }

  /** For the package's other modules, to exclude their routes. */
  exclude(glob: string): void {
    this.own.push(glob);
    this.compiled = undefined;
  }

  ticks(url: string): boolean {
    const { excluded, included } = (this.compiled ??= {
      excluded: matcher([...this.builtIn, ...(this.settings.stored.excludedPaths ?? [])]),
      included: matcher(this.options.gate ? this.options.gate.include : []),
    });
    const path = normalise(url.split(/[?#]/, 1)[0]!);
    const prefix = normalise(this.config.getGlobalPrefix());
    const paths = [path];
    if (prefix !== '/' && `${path}/`.startsWith(`${prefix}/`)) paths.push(normalise(path.slice(prefix.length)));
    return !paths.some(excluded) || paths.some(included);
  }
}

/** Lower case, with one slash before each segment and none after the last. */
function normalise(path: string): string {
  return `/${path.toLowerCase().split('/').filter(Boolean).join('/')}`;
}

function matcher(globs: string[]): Matcher {
  // A leading ** also matches no segment at all only when nothing stands before it.
  const patterns = globs.map((glob) => normalise(glob.startsWith('*.') ? `**/${glob}` : glob).slice(1));
  const matches = picomatch(patterns.filter(Boolean), { dot: true, nonegate: true, windows: false });
  return (path) => (path === '/' ? patterns.includes('') || patterns.includes('**') : matches(path.slice(1)));
}

import type { ComponentChildren } from 'preact';
import { ASSETS } from '../assets/assets.js';

export function Document({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta name="robots" content="noindex" />
        <title>{title}</title>
        <link rel="icon" href={ASSETS.icon.href} />
        <link rel="stylesheet" href={ASSETS.styles.href} />
        <script type="module" src={ASSETS.script.href} />
      </head>
      <body>
        {children}
        <div id="notice" role="status" />
      </body>
    </html>
  );
}

export function Brand({ title }: { title: string }) {
  return (
    <span class="brand">
      <img src={ASSETS.icon.href} alt="" width="26" height="26" />
      {title}
    </span>
  );
}

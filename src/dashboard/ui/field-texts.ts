interface FieldText {
  label?: string;
  hint?: string;
  lines?: number;
}

/** How forms put the operations' inputs, where the name alone does not say it. */
export const FIELD_TEXTS: Record<string, FieldText> = {
  every: { hint: 'Such as 90s, 15m, 6h or 1d.' },
  paths: { label: 'Extra paths', hint: 'One glob a line, such as /webhooks/**.', lines: 4 },
  url: { label: 'URL' },
  nudgeUrl: { label: 'Nudge URL', hint: 'Empty if the head cannot reach it.' },
  server: { hint: 'Installs on one server share its cap.' },
  timeZone: { hint: 'Such as Europe/Amsterdam.' },
  maintenanceWindow: { hint: 'Such as 01:00-05:00 or sat,sun 22:00-06:00.' },
  window: { hint: 'Local hours, such as 01:00-05:00.' },
  autoUpdate: { label: 'Automatic updates' },
  probe: { label: 'Uptime probes' },
  pinnedVersion: { hint: 'It is offered nothing above this.' },
  licenseExpiresAt: { label: 'Licence expiry', hint: 'A day, such as 2030-12-31.' },
  tags: { hint: 'One a line.', lines: 2 },
  overlap: { hint: 'How long the old key keeps working. 0s ends it at once.' },
  sha256: { label: 'SHA-256', hint: 'Members check their download against it.' },
  critical: { hint: 'Goes first, and skips bake times and windows.' },
  required: { hint: 'Older installs must pass through it.' },
  notes: { lines: 3 },
  runCap: { label: 'Slots', hint: 'Empty returns to the runCap option.' },
  label: { hint: 'Who it is for.' },
};

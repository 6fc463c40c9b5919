/** Injects the checked options of `LazyCronModule`. Each folder types the part that it defines. */
export const LAZY_CRON_OPTIONS = Symbol('LAZY_CRON_OPTIONS');

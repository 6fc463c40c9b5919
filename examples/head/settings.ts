import { resolve } from 'node:path';

export const DATA_FOLDER = resolve(process.env.DATA_FOLDER ?? '.demo');

/** The example's members are on a private network, which a head reaches only when it is told to. */
export const ALLOW_ADDRESSES = (process.env.ALLOW_ADDRESSES ?? '127.0.0.0/8').split(',');

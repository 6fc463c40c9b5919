import { parse } from 'csv-parse/sync';
import { stringify } from 'csv-stringify/sync';
import { InvalidInputError } from '../../common/errors.js';
import { errorMessage, oneLine, storableText, suggestion } from '../../common/text.js';
import { COLUMNS, fieldOfHeading } from './csv-columns.js';
import { MOST_AT_ONCE } from './install.fields.js';

export const MOST_CSV_BYTES = 50_000_000;
const DELIMITERS = [',', ';', '\t', '|'];
/** Rows that are searched for the header. */
const PREAMBLE = 30;

export interface CsvRow {
  /** As a spreadsheet numbers it. */
  row: number;
  values: Record<string, unknown>;
  problem?: string | undefined;
}

export interface CsvTable {
  rows: CsvRow[];
  /** Headings that mean nothing to the head, each with the nearest that does. */
  ignoredColumns: string[];
}

/** Cells that a spreadsheet would run as a formula get an apostrophe, which `readCsv` takes off again. */
export function writeCsv(rows: (string | null | undefined)[][]): string {
  return stringify(rows, { escape_formulas: true, record_delimiter: 'windows' });
}

export function readCsv(file: string | Uint8Array): CsvTable {
  const bytes = Buffer.from(file);
  if (bytes.length > MOST_CSV_BYTES)
    throw new InvalidInputError(`The file must be at most ${MOST_CSV_BYTES / 1e6} MB.`);
  for (const delimiter of DELIMITERS) {
    const start = records(bytes, delimiter, PREAMBLE).findIndex(isHeader);
    if (start < 0) continue;
    const [headings, ...body] = records(bytes, delimiter).slice(start);
    return toTable(headings!, body, start + 2);
  }
  throw new InvalidInputError(
    'The file has no header row with the columns "name" and "url". Save it as CSV, in UTF-8.',
  );
}

/** With `count`, it is only a trial of the delimiter, and what cannot be read is passed over. */
function records(bytes: Buffer, delimiter: string, count?: number): string[][] {
  try {
    const record_delimiter = ['\r\n', '\n', '\r'];
    const lenient = {
      relax_column_count: true,
      relax_quotes: true,
      ltrim: true,
      skip_records_with_error: Boolean(count),
    };
    return parse(bytes, { bom: true, delimiter, record_delimiter, to: count, ...lenient }).map((cells) =>
      cells.map(plain),
    );
  } catch (error) {
    throw new InvalidInputError(`The file is not valid CSV: ${storableText(oneLine(errorMessage(error)), 200)}`);
  }
}

function plain(cell: string): string {
  return cell
    .trim()
    .replace(/^'(?=[-+=@＝＋－＠])/, '')
    .normalize();
}

function isHeader(cells: string[]): boolean {
  const fields = cells.map(fieldOfHeading);
  return fields.includes('name') && fields.includes('url');
}

function toTable(headings: string[], body: string[][], firstRow: number): CsvTable {
  const fields = headings.map(fieldOfHeading);
  const twice = fields.find((field, index) => field && fields.indexOf(field) < index);
  if (twice) throw new InvalidInputError(`The file has two columns for "${twice}". Remove one.`);

  const rows = body.flatMap((cells, index): CsvRow[] => {
    if (!cells.some(Boolean) || isHeader(cells)) return [];
    const known = fields.flatMap((field, column) => (field && cells[column] ? [[field, cells[column]] as const] : []));
    const values = Object.fromEntries(
      known.flatMap(([field, cell]) => (COLUMNS[field]!.read ? [[field, COLUMNS[field]!.read(cell)]] : [])),
    );
    let problem: string | undefined;
    if (cells.slice(headings.length).some(Boolean))
      problem = 'it has more cells than the header; put quotes round a cell that holds the separator';
    if (known.some(([, cell]) => cell.includes('\uFFFD')))
      problem = 'it has characters that are not UTF-8; save the file as "CSV UTF-8"';
    return [{ row: firstRow + index, values, problem }];
  });
  if (rows.length > MOST_AT_ONCE) throw new InvalidInputError(`The file must have at most ${MOST_AT_ONCE} installs.`);
  const ignored = headings
    .filter((heading, index) => heading && !fields[index])
    .map((heading) => storableText(oneLine(heading), 100));
  return {
    rows,
    ignoredColumns: ignored.map((heading) => `"${heading}".${suggestion(heading, Object.keys(COLUMNS))}`),
  };
}

// @ts-check
// The page's whole state is its files and one command line. Each control reads and changes an option.

/** @param {string[]} words */
export const commandOf = (words) =>
  words.length === 0 || words[0].startsWith("-") ? "run" : words[0];

/** With --name=value as two words. @param {string[]} words */
export const spread = (words) =>
  words.flatMap((word) => /^(--[\w-]+)=(.*)$/s.exec(word)?.slice(1) ?? word);

/** @param {string[]} words @param {string} option */
export const valuesOf = (words, option) => words.filter((_, at) => words[at - 1] === option);

/** @param {string[]} words @param {string[]} options which each take a value */
export const without = (words, options) =>
  words.filter((word, at) => !options.includes(word) && !options.includes(words[at - 1]));

/**
 * The option keeps its place.
 * @param {string[]} words @param {string} option @param {string[]} values
 */
export function withValues(words, option, values) {
  const rest = without(words, [option]);
  const place = words.includes(option) ? words.indexOf(option) : rest.length;
  return [
    ...rest.slice(0, place),
    ...values.flatMap((value) => [option, value]),
    ...rest.slice(place),
  ];
}

/** @param {string[]} words @param {string} key @param {string | undefined} value */
export function withSetting(words, key, value) {
  const others = valuesOf(words, "--set").filter((each) => !each.startsWith(`${key}=`));
  return withValues(words, "--set", value === undefined ? others : [...others, `${key}=${value}`]);
}

/**
 * The first machine that the words name. `defaults` has each model's default preset.
 * @param {string[]} words @param {Record<string, string>} defaults
 */
export function machineOf(words, defaults) {
  const [name] = ["--machine", "--arch", "--machines"].flatMap((option) => valuesOf(words, option));
  const first = name?.split(",")[0] ?? "tpu";
  return Object.hasOwn(defaults, first) ? defaults[first] : first;
}

/**
 * The same workload and machine under run, compare or sweep.
 * @param {string[]} words @param {string} command @param {string} machine
 */
export function asCommand(words, command, machine) {
  const kept = [
    "--trace",
    "--model",
    "--define",
    "--dtype",
    "--batch",
    "--seq",
    "--phase",
    "--set",
  ];
  if (command !== "run") kept.push("--vary");
  const rest = words.filter((word, at) => kept.includes(word) || kept.includes(words[at - 1]));
  if (command === "run") return ["--machine", machine, ...rest];
  if (command === "compare") {
    const others = ["epyc-7742", "a100-sxm-40gb", "tpu-v1"].filter((name) => name !== machine);
    return [command, "--machines", [machine, ...others.slice(-2)].join(","), ...rest];
  }
  const axis = rest.includes("--vary") ? [] : ["--vary", "dram.gb_per_s=16..1024:x4"];
  return [command, "--machine", machine, ...rest, ...axis];
}

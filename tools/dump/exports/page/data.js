// What html.c writes into the page. Tables are stored by column, and -1 stands for no row.

/**
 * @typedef {object} Run
 * @property {string} command
 * @property {string} quality
 * @property {string[]} notes
 * @property {number} weightNs
 * @property {number} unfilteredWeightNs
 * @property {number} durationNs
 * @property {number} samples
 * @property {number} processes
 * @property {number} threads
 */

/**
 * @typedef {object} Thread
 * @property {string} name
 * @property {string} label unique in its process
 * @property {string} program
 * @property {string} process
 * @property {number} weightNs
 * @property {boolean} isIdle
 */

/**
 * A cell is the time of one thread and node, spread evenly over some slices of the run. Time that
 * was not sampled has no slices.
 * @typedef {Record<"thread" | "node" | "firstSlice" | "sliceCount" | "weightNs", number[]>} Cells
 */

/** @typedef {"program" | "library" | "label" | "owner" | "state" | "missing"} FunctionKind */
/** @typedef {{startNs: number, lengthNs: number, count: number}} Slices */
/** @typedef {{baseNs: number, nowNs: number, isNoise: boolean}} Change */

/**
 * @typedef {object} Diff
 * @property {Run} base
 * @property {boolean} comparesShares
 * @property {Change} whole
 * @property {{name: string, module: string, self: Change, total: Change}[]} rows
 * @property {number[]} rowOfFunction
 */

/**
 * Node 0 is the root of the call tree, and parents come before their children.
 * @typedef {object} Data
 * @property {Run} run
 * @property {boolean} isWall
 * @property {string} filters
 * @property {{name: string[], kind: FunctionKind[], module: string[], source: string[]}} functions
 * @property {{parent: number[], func: number[], marks: number[]}} nodes
 * @property {Thread[]} threads
 * @property {Slices} slices
 * @property {Cells} cells
 * @property {Diff} [diff]
 */

/** @returns {Data} */
export function readData() {
    return JSON.parse(document.getElementById("data")?.textContent ?? "");
}

/** @param {Change} change */
export function changeSize({ baseNs, nowNs }) {
    return Math.abs(nowNs - baseNs);
}

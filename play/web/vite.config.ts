import { defineConfig } from "vite";

export default defineConfig({
  base: "./", // relative addresses, so the page works under any path
  worker: {
    format: "es",
    // licenses.txt leaves the worker's libraries out, so they keep their own notices.
    rolldownOptions: { output: { comments: { legal: true } } },
  },
  build: {
    outDir: "../static",
    emptyOutDir: true,
    assetsInlineLimit: 0, // the content security policy allows no data: addresses
    chunkSizeWarningLimit: 1200, // the tables of text encodings, which load only to open a file
    modulePreload: { polyfill: false },
    license: { fileName: "licenses.txt" }, // of the bundled libraries
    rolldownOptions: { input: ["index.html", "how-to-play.html", "how-mudcrack-works.html"] },
  },
});

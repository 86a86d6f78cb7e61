run: runs/default  # the run directory to report on
out: null          # the page to write, or a folder for it; null is RUN/report.html
axis: minutes      # the measure of compute in the figures: minutes, cpu, flops or positions
scale: linear      # the scale of that axis: linear or log
plugins: []        # files or modules that register the run's design, features or boards
json: false        # whether to print the result as JSON

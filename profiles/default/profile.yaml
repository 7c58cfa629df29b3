__use_yte__: true
__definitions__:
  - from lowmt.places import get_software_directory

software-deployment-method: [conda]
conda-prefix: ?str(get_software_directory("envs"))
# Each job's `settings` param holds exactly what affects its output. The other triggers fire on changes that do not.
rerun-triggers: [mtime, params]
rerun-incomplete: true
scheduler: greedy
# lowmt's own lock ends with its process, so a killed run needs no --unlock.
nolock: true

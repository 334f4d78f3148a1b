# Include this in .gitlab-ci.yml, and set ARCHRIG_URL to the git URL of your copy of archrig.
# ARCHRIG_REF names its branch or tag; ARCHRIG_ARGUMENTS is more for `archrig run`.

archrig:
  image: debian:12
  parallel:
    matrix:
      - TARGET: [ppc32, ppc64, sparcv9, i386, x86_64]
  # Images that no longer fit are replaced, so the key needs no version.
  cache:
    key: archrig-images-$TARGET
    paths: [.archrig/]
    when: always
  before_script:
    - apt-get update -qq && apt-get install -qq -y --no-install-recommends git ca-certificates
  script:
    - |
      rig=$(mktemp -d)
      git clone -q --depth 1 --branch "${ARCHRIG_REF:-main}" -- "${ARCHRIG_URL:?}" "$rig"
      "$rig/ci/gate.sh" prepare "$TARGET" ".archrig/images-$TARGET.tar"
      read -rd '' -a arguments <<<"${ARCHRIG_ARGUMENTS-}" || true
      "$rig/ci/gate.sh" run "$TARGET" "results/archrig-$TARGET" "${arguments[@]}"
  artifacts:
    when: always
    paths: [results/archrig-$TARGET/]
    reports:
      junit: results/archrig-$TARGET/junit.xml

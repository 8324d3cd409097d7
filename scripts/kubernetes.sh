# shellcheck shell=bash
# Finds or fetches the programs of a control plane, and links them into build/kubernetes.

KUBERNETES_VERSION=1.34.3
KUBERNETES_RELEASE_URL=${KUBERNETES_RELEASE_URL:-https://dl.k8s.io/release}
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/headroom
FETCHED=$CACHE/kubernetes-$KUBERNETES_VERSION

is_wanted_version() { # PATH
  case $(basename "$1") in
  etcd | prometheus | promtool) "$1" --version ;;
  kubectl) "$1" version --client ;;
  *) [[ $("$1" --version) == *"v$KUBERNETES_VERSION" ]] ;;
  esac >/dev/null 2>&1
}

link_if_found() { # PROGRAM
  local candidate
  for candidate in "$(command -v "$1" || true)" "${KUBEBUILDER_ASSETS:+$KUBEBUILDER_ASSETS/$1}" \
    "$FETCHED"/{conda/bin,release,debian/usr/bin}/"$1"; do
    # The sandbox tells users to put build/kubernetes on PATH, and a link must not point at itself.
    if [[ -x $candidate ]] && is_wanted_version "$candidate"; then
      ln -sfn "$(realpath "$candidate")" "build/kubernetes/$1"
      return 0
    fi
  done
  return 1
}

fetch_from_conda_forge() {
  command -v micromamba >/dev/null || return 1
  say "installing Kubernetes $KUBERNETES_VERSION from conda-forge into $FETCHED/conda"
  micromamba create -y -q -p "$FETCHED/conda" --override-channels -c conda-forge \
    "kubernetes-server=$KUBERNETES_VERSION" "kubernetes-client=$KUBERNETES_VERSION" >&2
}

fetch_from_release() { # PROGRAM
  need_packages curl ca-certificates
  local url file=$FETCHED/release/$1 checksum
  url=$KUBERNETES_RELEASE_URL/v$KUBERNETES_VERSION/bin/linux/$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')/$1
  say "downloading $url"
  mkdir -p "$FETCHED/release"
  checksum=$(curl -fsSL --retry 2 "$url.sha256") && curl -fsSL --retry 2 -o "$file.part" "$url" || return 1
  if [[ $(sha256sum <"$file.part") != "${checksum%% *}  -" ]]; then
    say "$1 does not match its published checksum"
    rm -f "$file.part"
    return 1
  fi
  chmod +x "$file.part" && mv "$file.part" "$file"
}

# Unpacked rather than installed, since installing it would start a system service.
unpack() { # PACKAGE
  say "unpacking the package $1 into $FETCHED/debian"
  update_package_lists
  mkdir -p "$FETCHED/debian"
  (cd "$FETCHED/debian" && apt-get download -qq "$1" && dpkg-deb -x "$1"_*.deb . && rm "$1"_*.deb)
}

need_from_package() { # PROGRAM PACKAGE
  link_if_found "$1" || { unpack "$2" && link_if_found "$1"; } && return 0
  say "cannot get $1. Put it on PATH or in KUBEBUILDER_ASSETS."
  return 1
}

need_kubernetes() {
  need_packages openssl
  mkdir -p build/kubernetes
  need_from_package etcd etcd-server
  need_from_package prometheus prometheus
  need_from_package promtool prometheus
  local program
  for program in kube-apiserver kube-controller-manager kube-scheduler kubectl; do
    link_if_found $program && continue
    fetch_from_conda_forge && link_if_found $program && continue
    fetch_from_release $program && link_if_found $program && continue
    say "cannot get $program $KUBERNETES_VERSION, which the sandbox and the end-to-end tests need."
    say "Put it on PATH or in KUBEBUILDER_ASSETS, install micromamba, or set KUBERNETES_RELEASE_URL to a mirror."
    return 1
  done
}

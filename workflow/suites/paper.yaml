title: The publications' experiments at their own sizes
description: These need hundreds of cores, and downloads of many gigabytes.
include: parts/paper-*.yaml

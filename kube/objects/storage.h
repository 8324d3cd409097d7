#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kube/objects/api_resource.h"
#include "kube/objects/pod_constraints.h"

namespace headroom::kube {

// What a claim asks for, and what a volume offers.
struct StorageTerms {
  std::string storage_class;
  std::string attributes_class;
  std::vector<std::string> access_modes;  // Sorted.
  int64_t bytes = 0;
  bool block = false;

  bool satisfies(const StorageTerms& asked) const;
};

struct VolumeClaim {
  ObjectMeta meta;
  StorageTerms terms;
  Selector selector;
  std::string volume_name;
  std::string selected_node;
  std::string owner_uid;
  bool bind_completed = false;
  bool lost = false;

  bool bound() const { return bind_completed && !volume_name.empty(); }
};

struct Volume {
  ObjectMeta meta;
  StorageTerms terms;
  std::vector<NodeSelectorTerm> node_affinity;
  ObjectKey claim;  // Empty while it is free.
  std::string claim_uid;
  bool available = false;
  std::string csi_driver;
  std::string csi_handle;
  std::optional<Disk> disk;

  // For a volume from before CSI: its plugin, and its affinity on a node where a CSI driver has taken over.
  std::string in_tree_plugin;
  std::vector<NodeSelectorTerm> migrated_affinity;

  bool is_for(const VolumeClaim& other) const;
  bool reachable_from(const Node& node) const;
};

struct StorageClass {
  ObjectMeta meta;
  std::string provisioner;
  bool waits_for_consumer = false;
  std::vector<Selector> allowed_topologies;
};

struct CsiNode {
  ObjectMeta meta;
  std::map<std::string, int32_t, std::less<>> attach_limits;  // By driver.
  std::vector<std::string> migrated_plugins;                  // The in-tree ones that CSI drivers serve here.
};

struct CsiDriver {
  ObjectMeta meta;
  bool publishes_capacity = false;
};

struct StorageCapacity {
  ObjectMeta meta;
  std::string storage_class;
  std::optional<Selector> nodes;  // With none, no node has access.
  int64_t largest_volume = 0;
};

struct VolumeAttachment {
  ObjectMeta meta;
  std::string node_name;
  std::string volume_name;
};

inline const ApiResource kVolumeClaims{"", "v1", "persistentvolumeclaims", "PersistentVolumeClaim"};
inline const ApiResource kVolumes{"", "v1", "persistentvolumes", "PersistentVolume"};
inline const ApiResource kStorageClasses{"storage.k8s.io", "v1", "storageclasses", "StorageClass"};
inline const ApiResource kCsiNodes{"storage.k8s.io", "v1", "csinodes", "CSINode"};
inline const ApiResource kCsiDrivers{"storage.k8s.io", "v1", "csidrivers", "CSIDriver"};
inline const ApiResource kStorageCapacities{"storage.k8s.io", "v1", "csistoragecapacities",
                                            "CSIStorageCapacity"};
inline const ApiResource kVolumeAttachments{"storage.k8s.io", "v1", "volumeattachments", "VolumeAttachment"};

constexpr const char* kSelectedNodeAnnotation = "volume.kubernetes.io/selected-node";

// For a volume that is bound. Stock matches a free one to a claim by its affinity as it is written.
bool can_attach(const Volume& volume, const Node& node, const CsiNode* csi_node);

VolumeClaim decode_volume_claim(JsonView object);
Volume decode_volume(JsonView object);
StorageClass decode_storage_class(JsonView object);
CsiNode decode_csi_node(JsonView object);
CsiDriver decode_csi_driver(JsonView object);
StorageCapacity decode_storage_capacity(JsonView object);
VolumeAttachment decode_volume_attachment(JsonView object);

}  // namespace headroom::kube

# Untried: written from Marius's source and examples. Its times are wall times, start-up included.
summary: Marius, with marius_train on the path
reads: triples
threads: true
options: {batch: 1000, rate: 0.1, chunks: 10}
workloads:
  kge:
    only: {model: distmult, loss: softmax}
    prepare: [marius_preprocess, --edges, "{graph}/train.tsv", --output_directory, "{prepared}/data", --src_column, 0,
      --edge_type_column, 1, --dst_column, 2]
    command: [marius_train, "{folder}/marius.yaml"]
    finish: [python3, "{here}/marius_vectors.py", "{graph}", "{folder}/model", "{folder}/vectors", "{dim}"]
    answer: [vectors/embeddings.csv, vectors/relation_embeddings.csv, vectors/inverse_relation_embeddings.csv]
    files:
      marius.yaml: |
        model:
          learning_task: LINK_PREDICTION
          random_seed: {seed}
          encoder: {layers: [[{type: EMBEDDING, output_dim: {dim} }]]}
          decoder: {type: DISTMULT, options: {input_dim: {dim}, inverse_edges: true}}
          loss: {type: SOFTMAX_CE, options: {reduction: SUM}}
          dense_optimizer: {type: ADAGRAD, options: {learning_rate: {rate} }}
          sparse_optimizer: {type: ADAGRAD, options: {learning_rate: {rate} }}
        storage:
          device_type: cpu
          dataset: {dataset_dir: "{prepared}/data/"}
          edges: {type: HOST_MEMORY}
          embeddings: {type: HOST_MEMORY}
          save_model: true
          model_dir: "{folder}/model/"
        training:
          num_epochs: {epochs}
          batch_size: {batch}
          negative_sampling: {num_chunks: {chunks}, negatives_per_positive: {negatives}, degree_fraction: 0.0}
        evaluation:
          batch_size: {batch}

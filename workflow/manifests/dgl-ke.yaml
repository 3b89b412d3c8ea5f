# Tried with its last source, DGL 0.6.1 and Python 3.8. It has no softmax loss,
# and one vector for each relation. That serves both ends only in DistMult.
# Without --pairwise, its hinge would be on each score, and not on a true one less a negative's.
summary: DGL-KE, with dglke_train on the path
reads: triples
answer: ["*/*_entity.npy", "*/*_relation.npy", "*/*_relation.npy"]
seconds: 'training takes (\S+) seconds'
options: {batch: 1000, rate: 0.1}
workloads:
  kge:
    only: {model: distmult, loss: margin}
    command: [dglke_train, --model_name, DistMult, --dataset, exported, --data_path, "{graph}", --format, udd_hrt,
      --data_files, entities.tsv, relations.tsv, train.tsv, --save_path, "{folder}", --hidden_dim, "{dim}",
      --batch_size, "{batch}", --max_step, "{steps}", --neg_sample_size, "{negatives}", --loss_genre, Hinge,
      --pairwise, --margin, "{margin}", --lr, "{rate}", --num_proc, 1, --num_thread, "{threads}"]

# Every key is explained in docs/parameters.md, and every method's settings in docs/methods/.
seed: 0
run: [animals] # the studies and surveys that plain `snakemake` and `dvc repro` build

studies:
  # Paper A: Bark spectral projection, its rivals, and the noise grid.
  animals:
    corpus: demo # or a folder, or a manifest
    demo: {kind: animals, classes: 40, recordings: 6, seconds: 10.5} # 30 clips a class
    sample_rate: 8000
    clips: {seconds: 2.0, per_recording: 10}
    split: {by: group, folds: 3, evaluate: 1} # by: clip is the papers' protocol
    noise: {test: demo, train: demo, snr_db: [-10, -5, 0, 5, 10, 15]}
    repeats: 3
    paper: {name: a, components: [1, 2, 3, 4, 5, 6, 8, 10]} # Figure 4 fits each K once, not 3 times
    recipes:
      bsp-rf:
        enhancer: stsa
        feature: {name: bsp, components: 5}
        classifier: {name: forest, trees: 500, candidates: 5, layout: flat}
      spd-rf:
        enhancer: stsa
        feature: {name: spd}
        classifier: {name: forest, trees: 500, candidates: 5}
      projection-rf:
        enhancer: stsa
        feature: {name: projection, components: 5}
        classifier: {name: forest, trees: 500, candidates: 5}
      pncc-rf:
        enhancer: stsa
        feature: {name: pncc}
        classifier: {name: forest, trees: 500, candidates: 5}
      mfcc-rf:
        enhancer: stsa
        feature: {name: mfcc}
        classifier: {name: forest, trees: 500, candidates: 5}
      bsp-svm:
        enhancer: stsa
        feature: {name: bsp, components: 5}
        classifier: {name: svm}
      bsp-knn:
        enhancer: stsa
        feature: {name: bsp, components: 5}
        classifier: {name: knn, scale: false} # the paper describes plain distances
      mp-svm:
        enhancer: stsa
        feature: {name: matching-pursuit}
        classifier: {name: svm, reduce: pca-lda}
      pc-svm:
        enhancer: stsa
        feature: {name: pseudo-colour}
        classifier: {name: svm}
      spd-knn:
        enhancer: stsa
        feature: {name: spd, mask: true}
        classifier: {name: masked-knn}

  # Paper B: wavelet-packet band energy of fish sounds, and eight classifiers.
  fish:
    corpus: demo
    # The paper's samples are whole 10-minute recordings (`clips.seconds: whole`). The demo's
    # recordings are far shorter, and a sample is a 1 s window.
    demo: {kind: fish, classes: 3, recordings: 10, seconds: 20}
    sample_rate: 4000
    clips: {seconds: 1.0, per_recording: all, rumble_hz: 20}
    split: {by: group, folds: 15, evaluate: all} # with up to 15 groups, leaves one out at a time
    noise: {test: demo, train: demo, snr_db: [-10, -5, 0, 5, 10, 15]}
    paper: {name: b}
    recipes: # the paper's raw energies, at the recorded level
      lda:
        normalise: false
        feature: {name: band-energy, scale: raw}
        classifier: {name: lda, priors: uniform}
      subspace:
        normalise: false
        feature: {name: band-energy, scale: raw}
        classifier: {name: subspace, learners: 30, dimensions: 64, priors: uniform}
      linear-svm:
        normalise: false
        feature: {name: band-energy, scale: raw}
        classifier: {name: svm, kernel: linear, priors: uniform}
      quadratic-svm:
        normalise: false
        feature: {name: band-energy, scale: raw}
        classifier: {name: svm, kernel: quadratic, priors: uniform}
      knn:
        normalise: false
        feature: {name: band-energy, scale: raw}
        classifier: {name: knn}
      tree:
        normalise: false
        feature: {name: band-energy, scale: raw}
        classifier: {name: tree}
      naive-bayes:
        normalise: false
        feature: {name: band-energy, scale: raw}
        classifier: {name: naive-bayes, priors: uniform}
      forest:
        normalise: false
        feature: {name: band-energy, scale: raw}
        classifier: {name: forest, candidates: sqrt}
      lda-log: # ours: the logarithm of each band's share, which suits any of the eight
        normalise: false
        feature: {name: band-energy, scale: log-relative}
        classifier: {name: lda, priors: uniform}

  # Paper C: a wavelet-packet image and a 7-layer network. Needs the extra `cnn`.
  underwater:
    corpus: demo
    demo: {kind: underwater, classes: 3, recordings: 10, seconds: 10} # 240 frames a class, not 6,000
    sample_rate: 4000
    clips: {seconds: 0.8, hop: 0.4, per_recording: all, rumble_hz: 20}
    split: {by: group, folds: 5, evaluate: all, validation: 0.25} # 3:1:1; each fold is a run
    noise: {test: null} # ship and wind are classes here; name a folder to add a noise grid
    repeats: 1 # 5 runs; 10 would make the paper's 50
    paper: {name: c, gate: 97}
    recipes:
      packet-cnn:
        feature: {name: packet-image, wavelet: db6, levels: 5}
        classifier: {name: packet-cnn}

  # Paper D: multitaper denoising, log-mel and a 24-layer network. Needs the extra `cnn`.
  birds:
    corpus: demo
    demo: {kind: birds, classes: 40, recordings: 6, seconds: 8} # about 1,600 clips, not 2,296
    sample_rate: 16000
    clips: {seconds: 1.0, per_recording: 20}
    split: {by: group, folds: 3, evaluate: 1, validation: 0.2}
    noise: {test: demo, train: demo, snr_db: [-10, -5, 0, 5, 10, 15]}
    paper: {name: d, learning_rates: [0.01, 0.001, 0.0001]}
    recipes:
      mel-cnn:
        enhancer: multitaper
        feature: {name: log-mel}
        classifier: {name: mel-cnn, epochs: 100, batch: 128, learning_rate: 0.001}
      # The paper's rivals need pretrained weights: `hub` downloads them, and `file` names a
      # local copy. `pretrained: false`, with neither, trains from scratch.
      squeezenet:
        enabled: false
        enhancer: multitaper
        feature: {name: log-mel}
        classifier: {name: transfer, network: squeezenet, file: null}
      shufflenet:
        enabled: false
        enhancer: multitaper
        feature: {name: log-mel}
        classifier: {name: transfer, network: shufflenet, file: null}
      resnet18:
        enabled: false
        enhancer: multitaper
        feature: {name: log-mel}
        classifier: {name: transfer, network: resnet18, hub: timm/resnet18.a1_in1k}

  # Ours: `robust` against the best of the others, on identical mixtures. Needs the extra `cnn`.
  field:
    corpus: demo
    demo: {kind: animals, classes: 20, recordings: 6, seconds: 10.5}
    sample_rate: 32000
    clips: {seconds: 2.0, per_recording: 10}
    split: {by: group, folds: 3, evaluate: all}
    noise: {test: demo, train: demo, snr_db: [-10, -5, 0, 5, 10, 15]}
    timing: true # adds training time and throughput to the leaderboard
    store_enhanced: false # at this rate it would be most of the cache
    embedding_model: null # birdnet-2.4, perch-2 or a file; needs the extra `embedding`
    recipes:
      robust:
        feature: {name: mel-power}
        classifier: {name: robust-cnn, steps: 3000} # mixes in noise.train as it learns
        more_clips: {per_recording: 60, hop: 1.0}
        store_features: false # they are large, and quick to make
      pretrained: # the peer: the model as it ships, held to the study's labels
        feature: {name: embedding}
        classifier: {name: pretrained}
      adapted: # starts from the model's scores, and learns what your clips and noise add
        enhancer: soft-gate
        feature: {name: embedding, pad: least}
        classifier: {name: adapted}
        augment: {copies: 4, snr_db: [-15, 10]}
      robust-embedding: # `adapted` gets more weight for the labels that the model knows
        blend: {adapted: 1, robust: 1}
      bsp-rf:
        sample_rate: 8000
        enhancer: stsa
        feature: {name: bsp}
        classifier: {name: forest}
      mfcc-rf:
        sample_rate: 8000
        enhancer: stsa
        feature: {name: mfcc}
        classifier: {name: forest}
      mel-cnn:
        sample_rate: 16000
        enhancer: multitaper
        feature: {name: log-mel}
        classifier: {name: mel-cnn, epochs: 50} # each clip comes twice, clean and in noise

  # A small study for the demo's survey. It needs no extra.
  meadow:
    corpus: demo # to learn from your verdicts: [demo, data/reviews/demo.csv]
    demo: {kind: animals, classes: 6, recordings: 6, seconds: 10.5}
    sample_rate: 8000
    clips: {seconds: 2.0, per_recording: 10}
    split: {by: group, folds: 3, evaluate: all}
    noise: {test: demo, train: demo, snr_db: [0]}
    recipes:
      mfcc-rf:
        enhancer: stsa
        feature: {name: mfcc, coefficients: 24}
        classifier: {name: forest, trees: 200}
        augment: {copies: 4, snr_db: [-10, 10]}

# A model and a season of recordings. The keys are explained in docs/surveys.md.
surveys:
  demo:
    recordings: demo # or a folder with a subfolder a site, or a table of path and site
    model: meadow/mfcc-rf # a study and one of its recipes, or a .barkwave file

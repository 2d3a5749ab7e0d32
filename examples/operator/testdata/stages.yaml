- After: create
  Read:
    Error: ""
    Rows: 3
    Table: demo.replicated
    Written: 3
  Snapshot:
    Databases:
    - ClusterID: ""
      Engine: MySQL
      Groups:
      - Copies: 0
        Internal: false
        Lost: false
        Members:
        - db-mysql-0
        - db-mysql-1
        Name: the binary log
        Quorum: 2
        Stranded: false
        Table: ""
        Up:
        - db-mysql-0
        - db-mysql-1
      Members:
      - Alive: true
        ClusterID: ""
        Draining: false
        Parameters: null
        Pod: db-mysql-0
        Registered: true
        Role: primary
        Running: true
        Shards: 0
        Version: 8.4.2
        Writable: true
      - Alive: true
        ClusterID: ""
        Draining: false
        Parameters: null
        Pod: db-mysql-1
        Registered: true
        Role: secondary
        Running: true
        Shards: 0
        Version: 8.4.2
        Writable: false
      Name: db
      Namespace: default
      Skew: ""
    Nodes:
    - Name: node
      Ready: true
      Unschedulable: false
      Zone: zone
    Pods:
    - Containers: 1
      Name: db-mysql-0
      Namespace: default
      Node: node
      Ready: 1
      Restarts: 0
      Role: primary
      Status: Running
    - Containers: 1
      Name: db-mysql-1
      Namespace: default
      Node: node
      Ready: 1
      Restarts: 0
      Role: secondary
      Status: Running
    Volumes:
    - Claim: data-db-mysql-0
      Namespace: default
      Node: node
      Size: 1Gi
      Status: Bound
    - Claim: data-db-mysql-1
      Namespace: default
      Node: node
      Size: 1Gi
      Status: Bound
- After: scale out
  Read:
    Error: ""
    Rows: 6
    Table: demo.replicated
    Written: 6
  Snapshot:
    Databases:
    - ClusterID: ""
      Engine: MySQL
      Groups:
      - Copies: 0
        Internal: false
        Lost: false
        Members:
        - db-mysql-0
        - db-mysql-1
        - db-mysql-2
        Name: the binary log
        Quorum: 2
        Stranded: false
        Table: ""
        Up:
        - db-mysql-0
        - db-mysql-1
        - db-mysql-2
      Members:
      - Alive: true
        ClusterID: ""
        Draining: false
        Parameters: null
        Pod: db-mysql-0
        Registered: true
        Role: primary
        Running: true
        Shards: 0
        Version: 8.4.2
        Writable: true
      - Alive: true
        ClusterID: ""
        Draining: false
        Parameters: null
        Pod: db-mysql-1
        Registered: true
        Role: secondary
        Running: true
        Shards: 0
        Version: 8.4.2
        Writable: false
      - Alive: true
        ClusterID: ""
        Draining: false
        Parameters: null
        Pod: db-mysql-2
        Registered: true
        Role: secondary
        Running: true
        Shards: 0
        Version: 8.4.2
        Writable: false
      Name: db
      Namespace: default
      Skew: ""
    Nodes:
    - Name: node
      Ready: true
      Unschedulable: false
      Zone: zone
    Pods:
    - Containers: 1
      Name: db-mysql-0
      Namespace: default
      Node: node
      Ready: 1
      Restarts: 0
      Role: primary
      Status: Running
    - Containers: 1
      Name: db-mysql-1
      Namespace: default
      Node: node
      Ready: 1
      Restarts: 0
      Role: secondary
      Status: Running
    - Containers: 1
      Name: db-mysql-2
      Namespace: default
      Node: node
      Ready: 1
      Restarts: 1
      Role: secondary
      Status: Running
    Volumes:
    - Claim: data-db-mysql-0
      Namespace: default
      Node: node
      Size: 1Gi
      Status: Bound
    - Claim: data-db-mysql-1
      Namespace: default
      Node: node
      Size: 1Gi
      Status: Bound
    - Claim: data-db-mysql-2
      Namespace: default
      Node: node
      Size: 1Gi
      Status: Bound
- After: switch over
  Read:
    Error: ""
    Rows: 9
    Table: demo.replicated
    Written: 9
  Snapshot:
    Databases:
    - ClusterID: ""
      Engine: MySQL
      Groups:
      - Copies: 0
        Internal: false
        Lost: false
        Members:
        - db-mysql-0
        - db-mysql-1
        - db-mysql-2
        Name: the binary log
        Quorum: 2
        Stranded: false
        Table: ""
        Up:
        - db-mysql-0
        - db-mysql-1
        - db-mysql-2
      Members:
      - Alive: true
        ClusterID: ""
        Draining: false
        Parameters: null
        Pod: db-mysql-0
        Registered: true
        Role: secondary
        Running: true
        Shards: 0
        Version: 8.4.2
        Writable: false
      - Alive: true
        ClusterID: ""
        Draining: false
        Parameters: null
        Pod: db-mysql-1
        Registered: true
        Role: primary
        Running: true
        Shards: 0
        Version: 8.4.2
        Writable: true
      - Alive: true
        ClusterID: ""
        Draining: false
        Parameters: null
        Pod: db-mysql-2
        Registered: true
        Role: secondary
        Running: true
        Shards: 0
        Version: 8.4.2
        Writable: false
      Name: db
      Namespace: default
      Skew: ""
    Nodes:
    - Name: node
      Ready: true
      Unschedulable: false
      Zone: zone
    Pods:
    - Containers: 1
      Name: db-mysql-0
      Namespace: default
      Node: node
      Ready: 1
      Restarts: 0
      Role: secondary
      Status: Running
    - Containers: 1
      Name: db-mysql-1
      Namespace: default
      Node: node
      Ready: 1
      Restarts: 0
      Role: primary
      Status: Running
    - Containers: 1
      Name: db-mysql-2
      Namespace: default
      Node: node
      Ready: 1
      Restarts: 1
      Role: secondary
      Status: Running
    Volumes:
    - Claim: data-db-mysql-0
      Namespace: default
      Node: node
      Size: 1Gi
      Status: Bound
    - Claim: data-db-mysql-1
      Namespace: default
      Node: node
      Size: 1Gi
      Status: Bound
    - Claim: data-db-mysql-2
      Namespace: default
      Node: node
      Size: 1Gi
      Status: Bound
- After: kill the primary
  Read:
    Error: ""
    Rows: 12
    Table: demo.replicated
    Written: 12
  Snapshot:
    Databases:
    - ClusterID: ""
      Engine: MySQL
      Groups:
      - Copies: 0
        Internal: false
        Lost: false
        Members:
        - db-mysql-0
        - db-mysql-1
        - db-mysql-2
        Name: the binary log
        Quorum: 2
        Stranded: false
        Table: ""
        Up:
        - db-mysql-0
        - db-mysql-1
        - db-mysql-2
      Members:
      - Alive: true
        ClusterID: ""
        Draining: false
        Parameters: null
        Pod: db-mysql-0
        Registered: true
        Role: primary
        Running: true
        Shards: 0
        Version: 8.4.2
        Writable: true
      - Alive: true
        ClusterID: ""
        Draining: false
        Parameters: null
        Pod: db-mysql-1
        Registered: true
        Role: secondary
        Running: true
        Shards: 0
        Version: 8.4.2
        Writable: false
      - Alive: true
        ClusterID: ""
        Draining: false
        Parameters: null
        Pod: db-mysql-2
        Registered: true
        Role: secondary
        Running: true
        Shards: 0
        Version: 8.4.2
        Writable: false
      Name: db
      Namespace: default
      Skew: ""
    Nodes:
    - Name: node
      Ready: true
      Unschedulable: false
      Zone: zone
    Pods:
    - Containers: 1
      Name: db-mysql-0
      Namespace: default
      Node: node
      Ready: 1
      Restarts: 0
      Role: primary
      Status: Running
    - Containers: 1
      Name: db-mysql-1
      Namespace: default
      Node: node
      Ready: 1
      Restarts: 1
      Role: secondary
      Status: Running
    - Containers: 1
      Name: db-mysql-2
      Namespace: default
      Node: node
      Ready: 1
      Restarts: 1
      Role: secondary
      Status: Running
    Volumes:
    - Claim: data-db-mysql-0
      Namespace: default
      Node: node
      Size: 1Gi
      Status: Bound
    - Claim: data-db-mysql-1
      Namespace: default
      Node: node
      Size: 1Gi
      Status: Bound
    - Claim: data-db-mysql-2
      Namespace: default
      Node: node
      Size: 1Gi
      Status: Bound
- After: scale in
  Read:
    Error: ""
    Rows: 15
    Table: demo.replicated
    Written: 15
  Snapshot:
    Databases:
    - ClusterID: ""
      Engine: MySQL
      Groups:
      - Copies: 0
        Internal: false
        Lost: false
        Members:
        - db-mysql-0
        - db-mysql-1
        Name: the binary log
        Quorum: 2
        Stranded: false
        Table: ""
        Up:
        - db-mysql-0
        - db-mysql-1
      Members:
      - Alive: true
        ClusterID: ""
        Draining: false
        Parameters: null
        Pod: db-mysql-0
        Registered: true
        Role: primary
        Running: true
        Shards: 0
        Version: 8.4.2
        Writable: true
      - Alive: true
        ClusterID: ""
        Draining: false
        Parameters: null
        Pod: db-mysql-1
        Registered: true
        Role: secondary
        Running: true
        Shards: 0
        Version: 8.4.2
        Writable: false
      Name: db
      Namespace: default
      Skew: ""
    Nodes:
    - Name: node
      Ready: true
      Unschedulable: false
      Zone: zone
    Pods:
    - Containers: 1
      Name: db-mysql-0
      Namespace: default
      Node: node
      Ready: 1
      Restarts: 0
      Role: primary
      Status: Running
    - Containers: 1
      Name: db-mysql-1
      Namespace: default
      Node: node
      Ready: 1
      Restarts: 1
      Role: secondary
      Status: Running
    Volumes:
    - Claim: data-db-mysql-0
      Namespace: default
      Node: node
      Size: 1Gi
      Status: Bound
    - Claim: data-db-mysql-1
      Namespace: default
      Node: node
      Size: 1Gi
      Status: Bound

apiVersion: v1
kind: Service
metadata:
  {{- include "longarm.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "longarm.selector" . | nindent 4 }}
  ports:
    - { name: http, port: 80, targetPort: http }
